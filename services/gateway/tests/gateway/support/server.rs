//! An HTTP server on loopback, on which the stand-ins are built.

use axum::Router;
use tokio::net::TcpListener;

/// A port that accepts connections, and whose address is known before anything serves it.
pub(crate) struct Server(TcpListener);

impl Server {
    pub(crate) async fn bind() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").await.unwrap())
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }

    /// Serves `router` until the test ends.
    pub(crate) fn serve(self, router: Router) {
        tokio::spawn(axum::serve(self.0, router).into_future());
    }
}
