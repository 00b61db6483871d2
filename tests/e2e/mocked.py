"""What the tests on the stand-ins for GitHub and GitLab share."""

import pytest
from mock_github import GitHub
from mock_gitlab import GitLab

both = pytest.mark.parametrize("kind", [GitHub, GitLab])


def opened(forge, gateway, files, branch="work", **details):
    forge.clone.push(branch, files)
    return gateway.after(lambda: forge.open(branch, **details))


def is_inline(call):
    return call.method == "POST" and call.path.endswith(("reviews", "discussions"))
