//! The sandbox in which the tests run the program, and the servers and data that stand in for the outside world.

pub(crate) mod fixtures;
pub(crate) mod mock_forge;
pub(crate) mod model_server;
pub(crate) mod process;
pub(crate) mod sandbox;
pub(crate) mod server;
