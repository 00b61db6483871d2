//! The gateway as a service that can be started.

use std::sync::Arc;

use precedent_platform::grpc::{Service, Shutdown};
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::checkout_service_server::{self, CheckoutServiceServer};
use precedent_proto::v1::gateway_service_server::{GatewayServiceServer, SERVICE_NAME};
use precedent_proto::v1::report_service_server::{self, ReportServiceServer};
use precedent_settings::Settings;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;

use crate::access::Access;
use crate::components::Components;
use crate::grpc::{Api, CheckoutApi, ReportApi, Stack, receive};
use crate::peers::Peers;
use crate::{diagnosis, webhooks};

/// Builds the gateway, and checks its settings. When `halt` is cancelled, open reviews end as if their deadline had come.
pub fn service(
    settings: &Settings,
    peers: Peers,
    access: Access,
    halt: CancellationToken,
) -> Result<Service, Box<dyn std::error::Error>> {
    let components = Arc::new(Components::new(settings, peers, halt)?);
    let webhook_server = webhooks::server(settings, &components.automation)?;
    let automation = components.automation.clone();

    let stack = Arc::new(Stack::new(components.clone()));
    let api = GatewayServiceServer::new(Api::new(stack.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let checkout_api =
        CheckoutServiceServer::new(CheckoutApi::new(stack.clone())).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let routes = Routes::new(api).add_service(checkout_api).add_service(ReportServiceServer::new(ReportApi(stack)));
    let receive = axum::middleware::from_fn_with_state(components.byte_budget.clone(), receive);
    let open_store = |components: Arc<Components>| async move { components.store.open().await };
    let service = Service::new(SERVICE_NAME, routes, components, open_store, diagnosis::checks)
        .also_named(checkout_service_server::SERVICE_NAME)
        .also_named(report_service_server::SERVICE_NAME)
        // The layer that is added last runs first, so a stranger's message takes no room.
        .with_layer(receive)
        .with_interceptor(move |request| Stack::authenticate(&access, request))
        .with_background(webhook_server, async move |Shutdown { drain, .. }| automation.run(&drain).await);
    Ok(service)
}
