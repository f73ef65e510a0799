//! Bounds the work that the daemon has taken on, and records how each request ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

use super::Server;
use super::rest::error;
use super::tool::Failure;

/// A client that stalls in the middle of its body gives up its place after this long.
const BODY_TIME: Duration = Duration::from_secs(30);

pub struct Places {
    free: Semaphore,
    total: usize,
}

impl Places {
    pub fn new(total: usize) -> Self {
        Self { free: Semaphore::new(total), total }
    }

    pub fn taken(&self) -> usize {
        self.total - self.free.available_permits()
    }
}

/// With no place free, the answer is 503 at once, before the body is read.
pub async fn admit(State(places): State<Arc<Places>>, request: Request, next: Next) -> Response {
    let Ok(_place) = places.free.try_acquire() else { return Failure::Busy.into_response() };
    let (parts, body) = request.into_parts();
    let reading = Bytes::from_request(Request::from_parts(parts.clone(), body), &());
    match tokio::time::timeout(BODY_TIME, reading).await {
        Ok(Ok(bytes)) => next.run(Request::from_parts(parts, Body::from(bytes))).await,
        Ok(Err(rejection)) => error(rejection.status(), &rejection.body_text()),
        Err(_) => error(StatusCode::REQUEST_TIMEOUT, "the request's body did not arrive in time"),
    }
}

pub async fn record(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = next.run(request).await;
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    server.metrics.note_request(method.as_str(), route, response.status().as_u16(), started.elapsed());
    response
}
