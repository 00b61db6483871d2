"""Compiles schemas with xgrammar, as vLLM and SGLang do, and says whether each admits its answer.

Standard input is a JSON list of [schema, answer], and standard output a list of booleans.
"""

import json
import sys

import xgrammar

compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo([]))


def admits(schema, answer):
    matcher = xgrammar.GrammarMatcher(
        compiler.compile_json_schema(json.dumps(schema)), terminate_without_stop_token=True
    )
    return matcher.accept_string(json.dumps(answer)) and matcher.is_terminated()


json.dump([admits(schema, answer) for schema, answer in json.load(sys.stdin)], sys.stdout)
