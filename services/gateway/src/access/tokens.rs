//! Telling callers apart by their tokens.

use std::path::Path;
use std::sync::Arc;

use precedent_domain::Error;
use precedent_settings::TokenDigest;

use super::caller::Caller;
use super::tokens_file::{Callers, TokensError, read_callers};
use crate::metrics::Refusal;

/// Who may call the gateway.
#[derive(Debug, Clone)]
pub struct Access {
    /// The holders of tokens, or `None` if the gateway asks for no token.
    callers: Option<Arc<Callers>>,
}

impl Access {
    /// Lets anyone do anything.
    pub fn open() -> Self {
        Self { callers: None }
    }

    /// Lets only the holders of the tokens in this file call.
    pub fn from_file(path: &Path) -> Result<Self, TokensError> {
        Ok(Self { callers: Some(Arc::new(read_callers(path)?)) })
    }

    /// Returns the caller who holds the token with this digest.
    pub(crate) fn identify(&self, token: Option<TokenDigest>) -> Result<Arc<Caller>, Error> {
        let Some(callers) = &self.callers else { return Ok(Arc::new(Caller::anonymous())) };
        let Some(token) = token else {
            let message = "this gateway needs a token; set PRECEDENT_TOKEN, or send `authorization: Bearer TOKEN`";
            return Err(Refusal::Token.refuse(message));
        };
        callers.get(&token).cloned().ok_or_else(|| Refusal::Token.refuse("this gateway does not know the token"))
    }
}
