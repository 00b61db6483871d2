#!/usr/bin/env bash
# Reviews this checkout's branch with nothing but git and grpcurl. It fails unless the review is complete.
#   grpcurl.sh HOST:PORT BASE [GRPCURL-FLAG...]      such as -plaintext, or -cacert FILE
# It needs the gateway's token in PRECEDENT_TOKEN.
set -euo pipefail
server=$1 base=$2
shift 2

# In a step of its own: an empty diff is a complete review of nothing, so a failure of git must end the job.
diff=$(git diff "$base...HEAD" | base64 | tr -d '\n')
# grpcurl fills the token in itself, which keeps it off the command line.
# shellcheck disable=SC2016
printf '{"diff": "%s"}' "$diff" |
    grpcurl -expand-headers -H 'authorization: Bearer ${PRECEDENT_TOKEN}' -max-time 1200 -d @ "$@" \
        "$server" precedent.v1.GatewayService/Review
