//! What to tell an operator about each kind of server.

use super::discovery::ServerKind;

pub(super) fn server_name(kind: ServerKind) -> Option<&'static str> {
    match kind {
        ServerKind::Vllm => Some("vLLM"),
        ServerKind::SgLang => Some("SGLang"),
        ServerKind::LlamaCpp => Some("llama.cpp"),
        ServerKind::Ollama => Some("Ollama"),
        ServerKind::LiteLlm => Some("LiteLLM"),
        ServerKind::OpenAi => Some("OpenAI"),
        ServerKind::Azure => Some("Azure OpenAI"),
        ServerKind::Other => None,
    }
}

pub(super) fn window_advice(kind: ServerKind) -> &'static str {
    match kind {
        ServerKind::Vllm => "raise vLLM's --max-model-len",
        ServerKind::SgLang => "raise SGLang's --context-length",
        ServerKind::LlamaCpp => "raise llama.cpp's --ctx-size, which its --parallel slots share",
        ServerKind::Ollama => "start Ollama with a larger OLLAMA_CONTEXT_LENGTH",
        ServerKind::LiteLlm => "raise the window of the server behind LiteLLM, and the model's `max_input_tokens`",
        _ => "give the model a larger window, or set the role's `context_tokens` to the one that it has",
    }
}

pub(super) fn schema_advice(kind: ServerKind) -> &'static str {
    match kind {
        ServerKind::Vllm => {
            r#"start vLLM with --structured-outputs-config='{"backend":"guidance","disable_any_whitespace":true}'"#
        }
        ServerKind::SgLang => {
            "start SGLang with --grammar-backend llguidance --constrained-json-disable-any-whitespace"
        }
        ServerKind::LlamaCpp => "use a current llama.cpp with --jinja, or a larger model",
        ServerKind::Ollama => {
            "set `generation.reasoning` to low, since Ollama may ignore a schema without it, or use a larger model"
        }
        ServerKind::LiteLlm => "set the model's `supports_response_schema` in LiteLLM, and check the server behind it",
        _ => "choose a model that supports structured outputs",
    }
}

pub(super) fn tools_advice(kind: ServerKind) -> &'static str {
    match kind {
        ServerKind::Vllm => "start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser",
        ServerKind::SgLang => "start SGLang with the model's --tool-call-parser",
        ServerKind::LlamaCpp => "start llama.cpp with --jinja, and a model or a --chat-template that has tools",
        ServerKind::Ollama => "choose a model whose `ollama show` lists the capability tools",
        ServerKind::LiteLlm => "set the model's `supports_function_calling` in LiteLLM, and check the server behind it",
        _ => "choose a model that supports function calling",
    }
}

pub(super) fn reasoning_advice(kind: ServerKind) -> &'static str {
    match kind {
        ServerKind::Vllm | ServerKind::SgLang => "start the server with the model's --reasoning-parser",
        ServerKind::LlamaCpp => "start llama.cpp with --jinja, and a model that reasons",
        _ => "choose a model that reasons",
    }
}
