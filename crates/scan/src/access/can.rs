//! The reply of `hardpan can` and of the tool `check_access`.

use anyhow::{Result, bail};
use hardpan_access::Links;
use hardpan_access::evaluate::Layer;
pub use hardpan_access::question::Question;
use hardpan_access::question::{self, Citation, Dependency, Outcome, Unasked};
use hardpan_schemas::{actions, resource_types};
use schemars::JsonSchema;
use serde::Serialize;

use super::locate;
use crate::check::Doubt;
use crate::redact::LazyRedactor;
use crate::{Failure, Location, Redacted, Request, Scanner, Unit};

/// Of the addresses that a name fits, this many are listed.
const MAX_CANDIDATES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Allow,
    Deny,
    Depends,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Verdict {
    /// `depends` also where deployments differ.
    pub decision: Decision,
    /// One for each deployment that has the identity and the resource.
    pub answers: Vec<Answer>,
    pub errors: Vec<Failure>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Answer {
    pub decision: Decision,
    pub identity: Redacted,
    pub action: String,
    pub resource: Redacted,
    pub reason: Redacted,
    pub statements: Vec<Statement>,
    pub depends_on: Vec<Redacted>,
    pub assumes: Vec<Redacted>,
    pub deployment: String,
    pub environments: Vec<String>,
}

/// A statement that decides an answer, or that names the action and does not apply.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Statement {
    pub effect: &'static str,
    /// Such as `identity policy` or `permissions boundary`.
    pub kind: &'static str,
    /// The address of what holds or attaches it.
    pub policy: Redacted,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub managed_policy: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sid: Option<Redacted>,
    #[serde(flatten)]
    pub at: Location,
    /// Why it does not apply, if it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_applied: Option<Redacted>,
}

pub fn can(request: &Request, question: &Question) -> Result<Verdict> {
    let action = known_action(question.action)?;
    let scanner = Scanner::new(request)?;
    let (results, coverage) =
        scanner.read(|unit| Ok(answer_in(&scanner, &unit, question, &action)))?;

    let mut answers: Vec<Answer> = Vec::new();
    let mut refusal = Unasked::NoSuchIdentity;
    for result in results {
        match result {
            Ok(answer) => add_answer(&mut answers, answer),
            Err(why) => refusal = refusal.max(why),
        }
    }

    let errors: Vec<_> = coverage
        .errors
        .into_iter()
        .map(|error| Failure::new(&scanner.workspace, error))
        .collect();
    let Some(first) = answers.first() else {
        if let Some(error) = errors.first() {
            bail!("{}: {}", error.place(), error.message);
        }
        bail!(explain(refusal));
    };

    // What could not be read may hold the statement that decides.
    let is_settled = errors.is_empty()
        && answers
            .iter()
            .all(|answer| answer.decision == first.decision);
    Ok(Verdict {
        decision: if is_settled {
            first.decision
        } else {
            Decision::Depends
        },
        answers,
        errors,
    })
}

/// The action as AWS spells it. A misspelt one would be denied, and that would read as an answer.
fn known_action(written: &str) -> Result<String> {
    let lower = written.to_ascii_lowercase();
    let Some((service, name)) = lower
        .split_once(':')
        .filter(|_| !written.contains(['*', '?']))
    else {
        bail!("give one action, such as s3:GetObject");
    };
    if !actions::is_service(service) {
        bail!("the action's prefix is no service's; an action is written like s3:GetObject");
    }

    let pattern = format!("{service}:*");
    let nearest = actions::expand(&pattern)
        .min_by_key(|action| strsim::osa_distance(name, &action.name.to_ascii_lowercase()));
    let nearest = nearest.map(actions::Action::full_name).unwrap_or_default();
    if resource_types::arn_patterns_of(&lower).is_none() {
        bail!("{service} has no such action; the nearest is {nearest}");
    }
    Ok(nearest)
}

fn explain(refusal: Unasked) -> String {
    match refusal {
        Unasked::NoSuchIdentity => "no role, user, group or workload in this code has that address or name; an outsider is \
            an ARN, an account's number, a service such as sns.amazonaws.com, `any-account` or `internet`"
            .to_owned(),
        Unasked::NoSuchResource => "no resource beside that identity has that address or name; for one elsewhere, give its ARN".to_owned(),
        Unasked::OtherService(address) => format!("that action is not called on {address}, which belongs to another service"),
        Unasked::Ambiguous(addresses) => {
            let shown = &addresses[..addresses.len().min(MAX_CANDIDATES)];
            format!("the name fits {} resources; give one of their addresses: {}", addresses.len(), shown.join(", "))
        }
    }
}

/// Environments of one root with the same answer share it.
fn add_answer(answers: &mut Vec<Answer>, mut answer: Answer) {
    let environments = std::mem::take(&mut answer.environments);
    for earlier in answers.iter_mut() {
        answer.environments.clone_from(&earlier.environments);
        if *earlier == answer {
            return earlier.environments.extend(environments);
        }
    }
    answers.push(Answer {
        environments,
        ..answer
    });
}

fn answer_in(
    scanner: &Scanner,
    unit: &Unit,
    question: &Question,
    action: &str,
) -> Result<Answer, Unasked> {
    let deployment = &unit.configuration.deployment;
    let redactor = LazyRedactor::new(&unit.configuration, &scanner.workspace.sources);
    let message = |text: &str| redactor.get().message(text);

    let statement = |citation: &Citation| Statement {
        effect: if citation.is_deny { "Deny" } else { "Allow" },
        kind: kind_of(citation),
        policy: redactor.address(&citation.place.resource.address),
        managed_policy: citation.managed_policy,
        sid: citation.sid.as_deref().map(message),
        at: locate(&scanner.workspace, unit, &citation.place),
        not_applied: citation.miss.as_deref().map(message),
    };

    let asked = question::ask(&Links::new(&unit.configuration), question, |answer| {
        let mut assumes: Vec<_> = answer.assumes.iter().map(|what| message(what)).collect();
        if !unit.configuration.gaps.is_empty() {
            assumes.push("the modules or stacks that could not be looked into attach no policy that bears on it".into());
        }

        Answer {
            decision: match answer.outcome {
                Outcome::Allow => Decision::Allow,
                Outcome::Depends => Decision::Depends,
                Outcome::Deny => Decision::Deny,
            },
            identity: message(&answer.identity),
            action: action.to_owned(),
            resource: message(&answer.resource),
            reason: message(&answer.reason),
            statements: answer.statements.iter().map(statement).collect(),
            depends_on: answer
                .depends_on
                .iter()
                .map(|dependency| message(&describe(dependency)))
                .collect(),
            assumes,
            deployment: scanner.workspace.name_of(&deployment.root),
            environments: deployment
                .environment
                .iter()
                .map(ToString::to_string)
                .collect(),
        }
    });

    asked.map_err(|why| match why {
        Unasked::Ambiguous(addresses) => Unasked::Ambiguous(
            addresses
                .iter()
                .map(|address| redactor.address(address).as_str().into())
                .collect(),
        ),
        Unasked::OtherService(address) => {
            Unasked::OtherService(redactor.address(&address).as_str().into())
        }
        other => other,
    })
}

fn kind_of(citation: &Citation) -> &'static str {
    match citation.layer {
        Layer::Identity => "identity policy",
        Layer::Boundary => "permissions boundary",
        Layer::Resource
            if citation
                .place
                .resource
                .kind
                .to_ascii_lowercase()
                .ends_with("role") =>
        {
            "trust policy"
        }
        Layer::Resource => "resource policy",
        Layer::ServiceControl(_) => "service control policy",
        Layer::ResourceControl => "resource control policy",
    }
}

fn describe(dependency: &Dependency) -> String {
    match dependency {
        Dependency::Unknown(cause) => Doubt::from_cause(cause).depends_on,
        Dependency::Key(key) => format!("{key} in the request"),
        Dependency::Fact(fact) => fact.clone(),
    }
}
