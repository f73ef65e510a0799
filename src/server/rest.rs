//! The REST routes. Each is a tool: the body is its arguments and the response is its reply.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;

use super::tool::{Failure, Shell, Tool, entry};
use super::{Server, tools};

pub fn routes(server: Arc<Server>) -> Router {
    Router::new()
        .route("/health", get(async || Json(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") }))))
        .route("/v1/search", post(call::<tools::search_corpus::SearchCorpus>))
        .route("/v1/guidance", post(call::<tools::get_guidance::GetGuidance>))
        .route("/v1/scan", post(call::<tools::scan::Scan>))
        .route("/v1/sources", get(call::<tools::list_sources::ListSources>))
        .fallback(async || error(StatusCode::NOT_FOUND, "there is no such route; MCP is served at /mcp"))
        .with_state(server)
}

pub fn error(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({ "error": message }))).into_response()
}

async fn call<T: Tool>(State(server): State<Arc<Server>>, body: Result<Bytes, BytesRejection>) -> Response {
    let text = match body {
        Ok(body) => hardpan_iac::text::decode(&body),
        Err(rejection) => return error(rejection.status(), &rejection.body_text()),
    };
    let arguments = match serde_json::from_str(if text.is_empty() { "{}" } else { &text }) {
        Ok(arguments) => serde_json::Value::Object(arguments),
        Err(reason) => return error(StatusCode::BAD_REQUEST, &format!("the body is not a JSON object: {reason}")),
    };
    drop(text);
    server.call(entry::<T>(), arguments, Shell::Rest).await.map(Json).into_response()
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let message = self.to_string();
        match self {
            Self::BadRequest(_) => error(StatusCode::BAD_REQUEST, &message),
            Self::Forbidden(_) => error(StatusCode::FORBIDDEN, &message),
            Self::Busy => ([(RETRY_AFTER, "1")], error(StatusCode::SERVICE_UNAVAILABLE, &message)).into_response(),
            Self::Internal => error(StatusCode::INTERNAL_SERVER_ERROR, &message),
        }
    }
}
