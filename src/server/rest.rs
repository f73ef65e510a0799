//! The REST routes. Each is a tool: the body is its arguments and the response is its reply.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header::RETRY_AFTER;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::json;

use super::tool::{Entry, Failure, Shell, Tool, entry};
use super::{Server, tools};

/// A tool at a path, with the schemas that the OpenAPI document gives for it.
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub tool: Entry,
    pub request: fn(&mut SchemaGenerator) -> Schema,
    pub reply: fn(&mut SchemaGenerator) -> Schema,
}

impl Route {
    fn new<T: Tool>(method: Method, path: &'static str) -> Self {
        Self {
            method,
            path,
            tool: entry::<T>(),
            request: T::Request::json_schema,
            reply: T::Reply::json_schema,
        }
    }
}

pub fn routes() -> [Route; 5] {
    [
        Route::new::<tools::search_corpus::SearchCorpus>(Method::POST, "/v1/search"),
        Route::new::<tools::get_guidance::GetGuidance>(Method::POST, "/v1/guidance"),
        Route::new::<tools::get_reference::GetReference>(Method::POST, "/v1/reference"),
        Route::new::<tools::scan::Scan>(Method::POST, "/v1/scan"),
        Route::new::<tools::list_sources::ListSources>(Method::GET, "/v1/sources"),
    ]
}

pub fn router(server: Arc<Server>) -> Router {
    let mut router = Router::new();
    for route in routes() {
        let server = Arc::clone(&server);
        let tool = route.tool;
        let handler = async move |body: Bytes| call(&server, tool, body).await;

        let endpoint = if route.method == Method::GET {
            get(handler)
        } else {
            post(handler)
        };
        router = router.route(route.path, endpoint);
    }
    router
}

/// A response with the body `{"error": message}`.
pub fn error(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({ "error": message }))).into_response()
}

async fn call(server: &Server, tool: Entry, body: Bytes) -> Response {
    let text = hardpan_syntax::text::decode_owned(body.into());
    let json = if text.is_empty() { "{}" } else { &text };
    let arguments = match serde_json::from_str(json) {
        Ok(arguments) => serde_json::Value::Object(arguments),
        Err(reason) => {
            let message = format!("the body is not a JSON object: {reason}");
            return error(StatusCode::BAD_REQUEST, &message);
        }
    };
    // A body can be large, and the call may wait for a worker.
    drop(text);

    match server.call(tool, arguments, Shell::Rest).await {
        Ok(reply) => Json(reply).into_response(),
        Err(failure) => failure.into_response(),
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let message = self.to_string();
        match self {
            Self::BadRequest(_) => error(StatusCode::BAD_REQUEST, &message),
            Self::Forbidden(_) => error(StatusCode::FORBIDDEN, &message),
            Self::Busy => {
                let refusal = error(StatusCode::SERVICE_UNAVAILABLE, &message);
                ([(RETRY_AFTER, "1")], refusal).into_response()
            }
            Self::Internal => error(StatusCode::INTERNAL_SERVER_ERROR, &message),
        }
    }
}
