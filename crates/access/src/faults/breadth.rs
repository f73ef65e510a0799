//! Endpoint, control and device policies that restrict nothing.

use super::Faults;
use crate::policy::Answer;
use crate::policy::Document;
use crate::policy::Statement;
use crate::policy::arn::Arn;

/// Notes an endpoint or control policy that lets everything through.
pub fn check_guardrail(document: &Document, faults: &mut Faults) {
    // Allowing everything and then denying some of it is the usual way to write one.
    if document.denies().next().is_some() {
        return;
    }

    for allow in document.allows() {
        let is_for_everyone = if allow.names_principals() {
            allow.names_anyone()
        } else {
            Answer::Yes
        };
        let allows_everything = has_action_wildcard(allow)
            .and(allow.any_resource())
            .and(allow.has_no_condition())
            .and(is_for_everyone);
        faults.note("allows_everything", allow, allows_everything, "*");
    }
}

/// Notes an IoT policy that lets a device do anything, or act on any topic or as any client.
pub fn check_device(document: &Document, faults: &mut Faults) {
    for allow in document.allows() {
        let names_any = Answer::any(
            allow
                .resources
                .iter()
                .map(|resource| resource.could_be(is_any_device_resource)),
        );
        faults.note(
            "any_resource",
            allow,
            names_any.and(allow.has_no_condition()),
            "*",
        );
        faults.note("any_action", allow, has_action_wildcard(allow), "*");
    }
}

/// Whether it names every action, or every action of some service.
fn has_action_wildcard(allow: &Statement) -> Answer {
    let of_service = allow
        .actions
        .iter()
        .map(|action| action.is(|text| text.ends_with(":*")));
    allow.any_action().or(Answer::any(of_service))
}

fn is_any_device_resource(resource: &str) -> bool {
    match Arn::parse(resource) {
        Some(arn) => matches!(arn.resource, "*" | "topic/*" | "topicfilter/*" | "client/*"),
        None => resource == "*",
    }
}
