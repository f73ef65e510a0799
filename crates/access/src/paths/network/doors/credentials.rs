//! Which doors ask who is calling.

use hardpan_model::value::json;
use hardpan_model::value::text::known_text;
use hardpan_model::{Resource, Value};

use super::{Walk, is_closed};
use crate::account::{Actor, Asset, Call};
use crate::arns::setting;
use crate::evaluate::{Caller, CallerKind, Stance, Target};
use crate::links::values_at;

const REST_API_TYPES: [(&str, &str); 2] = [
    ("aws_api_gateway_rest_api", "rest_api_id"),
    ("AWS::ApiGateway::RestApi", "RestApiId"),
];

const V2_API_TYPES: [(&str, &str); 2] = [
    ("aws_apigatewayv2_api", "api_id"),
    ("AWS::ApiGatewayV2::Api", "ApiId"),
];

const DOMAIN_TYPES: [&str; 4] = [
    "aws_api_gateway_domain_name",
    "aws_apigatewayv2_domain_name",
    "AWS::ApiGateway::DomainName",
    "AWS::ApiGatewayV2::DomainName",
];

impl<'a> Walk<'_, 'a> {
    /// Whether something other than a door's own setting keeps strangers out of an API.
    pub(super) fn asks_for_credentials(&self, door: &'a Resource) -> bool {
        let links = self.links;
        let is_on = |name| setting(door, name).is_some_and(|value| value.to_bool() == Some(true));
        if is_on("api_key_required") || is_on("ApiKeyRequired") {
            return true;
        }
        if ["body", "Body"]
            .iter()
            .filter_map(|name| setting(door, name))
            .any(|body| mentions_security(&body))
        {
            return true;
        }

        for (kind, path) in REST_API_TYPES {
            let mut apis = links.resources_named_at(door, path, kind);
            apis.extend((door.kind == kind).then_some(door));
            if apis
                .iter()
                .any(|api| !self.is_public_rest_api(api) || self.needs_certificate(api))
            {
                return true;
            }
        }

        // A WebSocket API's callers are authorized once, as they connect.
        for (kind, path) in V2_API_TYPES {
            for api in links.resources_named_at(door, path, kind) {
                let is_websocket = setting(api, "protocol_type")
                    .or_else(|| setting(api, "ProtocolType"))
                    .is_some_and(|protocol| protocol.as_str() == Some("WEBSOCKET"));
                if self.needs_certificate(api)
                    || is_websocket
                        && links
                            .resources_naming(api, &door.kind, path)
                            .iter()
                            .any(|route| is_closed(route))
                {
                    return true;
                }
            }
        }
        false
    }

    /// Whether an API can be reached only through a domain name, and one in the code asks for a client's certificate.
    fn needs_certificate(&self, api: &Resource) -> bool {
        let switches = ["disable_execute_api_endpoint", "DisableExecuteApiEndpoint"];
        if !switches
            .iter()
            .filter_map(|name| setting(api, name))
            .any(|switch| switch.to_bool() == Some(true))
        {
            return false;
        }

        let mut domains = DOMAIN_TYPES
            .iter()
            .flat_map(|kind| self.links.resources_of_kind(kind));
        domains.any(|domain| {
            ["mutual_tls_authentication", "MutualTlsAuthentication"]
                .iter()
                .any(|name| setting(domain, name).is_some())
        })
    }

    pub(super) fn is_public_rest_api(&self, api: &'a Resource) -> bool {
        if is_closed(api) {
            return false;
        }
        let policies = Asset::of(self.links, api).policies;
        if policies.is_empty() {
            return true;
        }

        let caller = Caller::without_account(CallerKind::Anonymous, "");
        let call = Call {
            action: "execute-api:invoke",
            target: &Target::new(""),
            context: &[],
            stance: Stance::Stranger,
        };
        !self
            .network
            .map
            .account
            .decide(Actor::outsider(&caller), call, &policies, None)
            .is_denied()
    }
}

/// Whether a listener or one of its rules authenticates before it forwards.
pub(super) fn signs_users_in(resource: &Resource) -> bool {
    let paths = [
        "default_action.type",
        "action.type",
        "DefaultActions.Type",
        "Actions.Type",
    ];
    let mut actions = paths
        .iter()
        .flat_map(|path| values_at(&resource.attributes, path));
    actions.any(|action| {
        action
            .as_str()
            .is_some_and(|name| name.starts_with("authenticate") || name.starts_with("jwt"))
    })
}

/// Whether an OpenAPI document has any security scheme. Its routes are not told apart.
fn mentions_security(body: &Value) -> bool {
    let decoded = if body.as_object().is_some() {
        None
    } else {
        json::decode(body)
    };
    let text = match decoded.filter(|document| !document.is_unknown()) {
        Some(document) => json::to_json(&document, &|_| None).to_string(),
        None if body.as_object().is_some() => json::to_json(body, &|_| None).to_string(),
        None => known_text(body),
    };
    text.contains("securitySchemes")
        || text.contains("securityDefinitions")
        || text.contains("x-amazon-apigateway-auth")
}
