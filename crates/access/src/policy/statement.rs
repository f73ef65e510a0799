//! One statement of a policy. Each element that may be a string or a list is a list here.

use hardpan_model::{Origin, Value};
use hardpan_schemas::policies::PolicyKind;
use hardpan_syntax::wildcard;

use super::answer::Answer;
use super::arn::Arn;
use super::condition::{Condition, Conditions};
use super::term::Term;
use super::written::{Alternative, alternatives};
use crate::Links;

/// A statement with more pairs of an action and a resource is described by its actions alone.
const MAX_GRANT_PAIRS: usize = 1000;

pub struct Principal {
    /// `aws`, `service`, `federated` or `canonicaluser`.
    pub kind: String,
    pub id: Term,
}

impl Principal {
    /// Reads a `Principal` or `NotPrincipal` element.
    fn list(links: Option<&Links>, element: &Value) -> Vec<Self> {
        let mut principals = Vec::new();
        for Alternative { value, present } in alternatives(element) {
            // `"Principal": "*"` is short for `{"AWS": "*"}`.
            let ids_by_kind = if value.as_object().is_some() {
                value.entries().collect()
            } else {
                vec![("AWS".into(), value)]
            };

            for (kind, ids) in ids_by_kind {
                // Terraform's data source writes it as the type `*`.
                let kind = if kind == "*" {
                    "aws".to_owned()
                } else {
                    kind.to_ascii_lowercase()
                };

                for mut id in Term::list(links, &ids) {
                    id.present = id.present.and(present.clone());
                    principals.push(Self {
                        kind: kind.clone(),
                        id,
                    });
                }
            }
        }
        principals
    }

    fn to_value(&self) -> Value {
        Value::object([
            ("type", self.kind.as_str().into()),
            ("id", self.id.value.clone()),
        ])
    }
}

pub struct Statement {
    pub written: Value,
    pub origin: Origin,
    /// Whether the document has it, with the effect that is assumed here.
    pub present: Answer,
    /// Also true when its effect is missing or unknown.
    pub allows: bool,
    pub denies: bool,
    /// Also true when its effect is unknown.
    pub may_deny: bool,
    pub actions: Vec<Term>,
    pub not_actions: Vec<Term>,
    pub resources: Vec<Term>,
    pub not_resources: Vec<Term>,
    pub principals: Vec<Principal>,
    pub not_principals: Vec<Principal>,
    pub conditions: Vec<Condition>,
    /// Whether it has conditions that cannot be read.
    pub has_more_conditions: Answer,
    /// Whether `${…}` is a policy variable in it, which depends on its document's version.
    pub has_variables: bool,
    /// Whether it is no real statement, and stands for whatever an unknown part of a policy may allow.
    pub stands_for_unread: bool,
}

impl Statement {
    pub fn read(links: Option<&Links>, written: Value, present: Answer) -> Self {
        let element = |name| written.get(name).unwrap_or_default();

        let effect = element("Effect");
        let effect_text = effect.as_str().unwrap_or_default();
        let denies = effect_text.eq_ignore_ascii_case("Deny");
        let present = if effect.is_unknown() {
            Answer::Maybe(effect.clone())
        } else {
            present
        };

        let conditions = Conditions::read(links, &element("Condition"));
        Self {
            origin: written.origin,
            present,
            allows: effect_text.eq_ignore_ascii_case("Allow")
                || effect.is_null()
                || effect.is_unknown(),
            denies,
            may_deny: denies || effect.is_unknown(),
            actions: Term::list(None, &element("Action")),
            not_actions: Term::list(None, &element("NotAction")),
            resources: Term::list(links, &element("Resource")),
            not_resources: Term::list(links, &element("NotResource")),
            principals: Principal::list(links, &element("Principal")),
            not_principals: Principal::list(links, &element("NotPrincipal")),
            conditions: conditions.known,
            has_more_conditions: conditions.has_more,
            has_variables: true,
            stands_for_unread: false,
            written,
        }
    }

    /// What stands for the statements that `unknown` hides.
    pub fn unread(unknown: &Value) -> Self {
        let everything = Value::object([("Effect", "Allow".into()), ("Action", "*".into())]);
        Self {
            stands_for_unread: true,
            ..Self::read(
                None,
                everything.with_origin(unknown.origin),
                Answer::Maybe(unknown.clone()),
            )
        }
    }

    pub fn names_principals(&self) -> bool {
        !self.principals.is_empty() || !self.not_principals.is_empty()
    }

    /// The IDs of its principals of one [`Principal::kind`].
    pub fn principals_of(&self, kind: &'static str) -> impl Iterator<Item = &Term> {
        self.principals
            .iter()
            .filter(move |principal| principal.kind == kind)
            .map(|principal| &principal.id)
    }

    /// Whether its principals include callers from any account.
    pub fn names_anyone(&self) -> Answer {
        let answers = self.principals_of("aws").map(|id| id.could_be(is_anyone));
        Answer::any(answers).or(!self.not_principals.is_empty())
    }

    /// Whether it is certain to apply to `action`, which may be a pattern.
    pub fn covers(&self, action: &str) -> bool {
        if self.not_actions.is_empty() {
            return self
                .actions
                .iter()
                .any(|term| term.present.is_yes() && term.names_action(action));
        }

        // `NotAction` must leave out no part of the pattern.
        !self.not_actions.iter().any(|term| {
            !term.is_known()
                || term.names_action(action)
                || wildcard::matches_iam(action, &term.text)
        })
    }

    /// Whether it applies to `action`, or has an action that cannot be told and so might.
    pub fn may_cover(&self, action: &str) -> bool {
        self.covers(action) || !self.actions.iter().all(Term::is_certain)
    }

    /// Whether it names every action.
    pub fn any_action(&self) -> Answer {
        Answer::any(
            self.actions
                .iter()
                .map(|action| action.could_be(|text| text == "*" || text == "*:*")),
        )
    }

    /// Whether it names every resource of every service.
    pub fn any_resource(&self) -> Answer {
        Answer::any(
            self.resources
                .iter()
                .map(|resource| resource.could_be(is_everything)),
        )
    }

    pub fn has_no_condition(&self) -> Answer {
        Answer::from(self.conditions.is_empty()).and(!self.has_more_conditions.clone())
    }

    /// Each action that it names, on each resource that it names, as in `s3:GetObject on arn:aws:s3:::site/*`.
    pub fn describe_grants(&self) -> Vec<String> {
        let mut actions: Vec<_> = self.actions.iter().map(Term::shown).collect();
        if actions.is_empty() {
            actions.push("NotAction".to_owned());
        }
        if self.resources.is_empty() || actions.len() * self.resources.len() > MAX_GRANT_PAIRS {
            return actions;
        }

        let mut grants = Vec::new();
        for action in &actions {
            for resource in &self.resources {
                grants.push(format!("{action} on {}", resource.shown()));
            }
        }
        grants
    }

    /// The statement as `statements()` gives it to checks.
    pub fn to_value(&self, kind: PolicyKind) -> Value {
        let effect = match self.written.get("Effect") {
            Some(effect) if !effect.is_null() => effect,
            _ => "Allow".into(),
        };
        let conditions = match &self.has_more_conditions {
            Answer::Maybe(unknown) => unknown.clone(),
            _ => Value::list(self.conditions.iter().map(condition_value)),
        };

        let statement = Value::object([
            ("kind", kind.name().into()),
            ("sid", self.written.get("Sid").unwrap_or_default()),
            ("effect", effect),
            ("actions", term_values(&self.actions)),
            ("not_actions", term_values(&self.not_actions)),
            ("resources", term_values(&self.resources)),
            ("not_resources", term_values(&self.not_resources)),
            (
                "principals",
                Value::list(self.principals.iter().map(Principal::to_value)),
            ),
            (
                "not_principals",
                Value::list(self.not_principals.iter().map(Principal::to_value)),
            ),
            ("conditions", conditions),
        ]);

        let statement = match &self.present {
            Answer::Maybe(unknown) => Value::either(unknown, [statement, Value::null()]),
            _ => statement,
        };
        statement.with_origin(self.origin)
    }
}

fn term_values(terms: &[Term]) -> Value {
    Value::list(terms.iter().map(|term| term.value.clone()))
}

fn condition_value(condition: &Condition) -> Value {
    Value::object([
        ("operator", condition.operator.as_str().into()),
        ("key", condition.key.as_str().into()),
        ("values", term_values(&condition.values)),
    ])
}

pub fn is_anyone(principal: &str) -> bool {
    principal == "*" || Arn::parse(principal).is_some_and(|arn| arn.account.starts_with('*'))
}

fn is_everything(resource: &str) -> bool {
    resource == "*"
        || Arn::parse(resource).is_some_and(|arn| arn.service == "*" && arn.resource == "*")
}
