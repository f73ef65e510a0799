//! Answers one question, "can this identity call that action on that resource", with the statements that decide it.

mod parties;
mod sam;

use hardpan_model::{Cause, Value};
use hardpan_schemas::resource_types;
use smol_str::SmolStr;

use self::parties::{find_asker, find_resource};
use crate::account::{Account, Actor, Asset, Call, buckets};
use crate::evaluate::{
    self, CallerKind, Cited, Decision, Doubt, Layer, Mismatch, Stance, Target, Verdict,
};
use crate::paths::permits::examples_within;
use crate::policy::Policy;
use crate::policy::arn::Arn;
use crate::{Links, Place, symbols};

/// Of the statements that just miss a request, this many are named.
const MAX_NEAR_MISSES: usize = 5;

/// What every user and role may call, whatever their policies say.
const FREE_ACTIONS: [&str; 2] = ["sts:getcalleridentity", "sts:getsessiontoken"];

/// The actions that read or write data, for which an encrypted resource needs its key too.
const KEY_ACTIONS: [(&str, &str); 15] = [
    ("s3:getobject", "kms:Decrypt"),
    ("s3:getobjectversion", "kms:Decrypt"),
    ("s3:putobject", "kms:GenerateDataKey"),
    ("secretsmanager:getsecretvalue", "kms:Decrypt"),
    ("secretsmanager:putsecretvalue", "kms:GenerateDataKey"),
    ("ssm:getparameter", "kms:Decrypt"),
    ("ssm:getparameters", "kms:Decrypt"),
    ("dynamodb:getitem", "kms:Decrypt"),
    ("dynamodb:putitem", "kms:Decrypt"),
    ("dynamodb:query", "kms:Decrypt"),
    ("dynamodb:scan", "kms:Decrypt"),
    ("sqs:receivemessage", "kms:Decrypt"),
    ("sqs:sendmessage", "kms:GenerateDataKey"),
    ("sns:publish", "kms:GenerateDataKey"),
    ("kinesis:getrecords", "kms:Decrypt"),
];

pub struct Question<'q> {
    pub identity: &'q str,
    pub action: &'q str,
    pub resource: &'q str,
    /// Condition keys with their values. A key may be given several times, and an empty value leaves it out.
    pub context: &'q [(String, String)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Allow,
    Depends,
    Deny,
}

pub struct Answer<'a> {
    /// The identity and the resource, as they were understood.
    pub identity: String,
    pub resource: String,
    pub outcome: Outcome,
    pub reason: String,
    pub statements: Vec<Citation<'a>>,
    pub depends_on: Vec<Dependency>,
    pub assumes: Vec<String>,
}

/// A statement that decides the answer, or just fails to.
pub struct Citation<'a> {
    pub place: Place<'a>,
    pub layer: Layer,
    pub is_deny: bool,
    pub sid: Option<SmolStr>,
    pub managed_policy: Option<&'static str>,
    /// Why it does not apply, if it does not.
    pub miss: Option<String>,
}

#[derive(PartialEq)]
pub enum Dependency {
    /// A value that the code does not give.
    Unknown(Cause),
    /// A condition key of the request.
    Key(SmolStr),
    /// Something else, in words.
    Fact(String),
}

/// Why a question has no answer in one deployment.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unasked {
    NoSuchIdentity,
    NoSuchResource,
    /// The action is of another service than this resource.
    OtherService(SmolStr),
    /// A name fits all of these addresses.
    Ambiguous(Vec<SmolStr>),
}

/// Gives the answer to `read`, since it points into what is worked out here.
pub fn ask<T>(
    links: &Links,
    question: &Question,
    read: impl FnOnce(&Answer) -> T,
) -> Result<T, Unasked> {
    let mut account = Account::new(links);
    let mut assumes = Vec::new();
    let asker = find_asker(&account, question.identity, &mut assumes)?;
    let (asset, part) = find_resource(&mut account, question, &mut assumes)?;

    let inquiry = Inquiry {
        account: &account,
        actor: asker.actor(),
        context: context_of(question),
    };
    let action = question.action.to_ascii_lowercase();
    let key = asset.key(links);

    if is_of_other_service(&action, &asset) {
        return Err(Unasked::OtherService(asset.name));
    }

    let mut answer = inquiry.about_resource(&action, &asset, part);
    if FREE_ACTIONS.contains(&action.as_str()) && inquiry.actor.caller.is_iam_identity() {
        answer.outcome = Outcome::Allow;
        answer.reason = "this action takes no permission".to_owned();
        answer.statements.clear();
        answer.depends_on.clear();
    }
    if let Some(key) = &key {
        inquiry.add_key(&action, &asset, key, &mut answer);
    }

    if account.has_control_policies() {
        assumes.push(
            "the account is one of those that the control policies in this code are attached to"
                .to_owned(),
        );
    }
    answer.assumes.extend(assumes);
    answer.identity.clone_from(&asker.name);
    Ok(read(&answer))
}

/// Whether none of the resources that an action takes is of this one's service.
fn is_of_other_service(action: &str, asset: &Asset) -> bool {
    let service_of = |arn: &str| Arn::parse(arn).map(|arn| arn.service.to_owned());
    let Some(service) = service_of(&asset.target.arn).filter(|service| service.is_ascii()) else {
        return false;
    };

    let patterns = resource_types::arn_patterns_of(action).unwrap_or_default();
    !patterns.is_empty()
        && asset.arn_for(action).is_none()
        && patterns.iter().all(|pattern| {
            service_of(pattern).is_some_and(|other| other != service && other != "*")
        })
}

fn context_of(question: &Question) -> Vec<(SmolStr, Vec<SmolStr>)> {
    let mut context: Vec<(SmolStr, Vec<SmolStr>)> = Vec::new();
    for (key, value) in question.context {
        let key = SmolStr::from(key.to_ascii_lowercase());
        let values = (!value.is_empty()).then(|| SmolStr::from(symbols::without_symbols(value)));

        match context.iter_mut().find(|(other, _)| *other == key) {
            Some((_, earlier)) => earlier.extend(values),
            None => context.push((key, Vec::from_iter(values))),
        }
    }
    context
}

struct Inquiry<'a> {
    account: &'a Account<'a>,
    actor: Actor<'a, 'a>,
    context: Vec<(SmolStr, Vec<SmolStr>)>,
}

impl<'a> Inquiry<'a> {
    /// `part` is the ARN of something in the resource, if the question names one.
    fn about_resource(
        &self,
        action: &str,
        asset: &'a Asset<'a>,
        part: Option<SmolStr>,
    ) -> Answer<'a> {
        let takes_no_resource =
            resource_types::arn_patterns_of(action).is_some_and(|patterns| patterns.is_empty());
        let arn = match (part, asset.arn_for(action)) {
            _ if takes_no_resource => "*".into(),
            (Some(part), _) => part,
            (None, Some(arn)) => arn.clone(),
            (None, None) => asset.target.arn.clone(),
        };

        // A bucket's objects may not all get the same answer.
        let policies = self
            .actor
            .policies
            .iter()
            .chain(self.actor.boundary)
            .chain(&asset.policies);
        let examples = if takes_no_resource {
            vec![arn]
        } else {
            examples_within(&arn, action, policies)
        };
        let answers = examples.iter().map(|arn| {
            self.about_target(
                action,
                &asset.target.with_arn(arn.clone()),
                &asset.policies,
                &self.context,
            )
        });
        let mut answer = joined(answers.collect(), &examples);

        if takes_no_resource && answer.outcome == Outcome::Deny {
            answer.reason += ". This action cannot be limited to a resource, so only `\"Resource\": \"*\"` grants it";
        }
        if answer.outcome != Outcome::Deny && self.is_blocked(asset) {
            answer.outcome = Outcome::Deny;
            answer.reason = "the bucket's policy is public, so its public access block keeps out all but the account and AWS's services".to_owned();
            answer.depends_on.clear();
        }
        answer.resource = asset.name.to_string();
        answer
    }

    fn is_blocked(&self, asset: &Asset) -> bool {
        let caller = self.actor.caller;
        let Some(bucket) = asset.resource().filter(|_| asset.noun == "bucket") else {
            return false;
        };
        if !caller.is_outsider || matches!(caller.kind, CallerKind::Service) {
            return false;
        }

        let stranger = evaluate::Caller::stranger();
        let call = Call {
            action: "",
            target: &Target::new(""),
            context: &[],
            stance: Stance::Stranger,
        };
        let allows = self
            .account
            .statements(Actor::outsider(&stranger), call.target, &asset.policies)
            .filter(|cited| cited.statement.allows);
        let request = self.account.request(Actor::outsider(&stranger), call);
        let is_public =
            evaluate::decide(&request, allows, Default::default()).verdict == Verdict::Allow;
        is_public && buckets::restricts_public_policy(self.account.links, bucket)
    }

    /// The call fails unless the resource's key can be used too.
    fn add_key(&self, action: &str, asset: &Asset, key: &'a Asset<'a>, answer: &mut Answer<'a>) {
        let Some((_, key_action)) = KEY_ACTIONS.iter().find(|(other, _)| *other == action) else {
            return;
        };
        if answer.outcome == Outcome::Deny {
            return;
        }

        let context = [self.context.clone(), asset.key_context()].concat();
        let of_key = self.about_target(
            &key_action.to_ascii_lowercase(),
            &key.target,
            &key.policies,
            &context,
        );
        if of_key.outcome > answer.outcome {
            answer.outcome = of_key.outcome;
            answer.reason = format!(
                "the action itself is not refused, but the data is encrypted with {}. For {key_action} on that key, {}",
                key.name, of_key.reason
            );
        }
        answer.statements.extend(of_key.statements);
        answer.depends_on.extend(of_key.depends_on);
        if answer.outcome == Outcome::Deny {
            answer.depends_on.clear();
        }
    }

    fn about_target(
        &self,
        action: &str,
        target: &Target,
        policies: &'a [Policy<'a>],
        context: &[(SmolStr, Vec<SmolStr>)],
    ) -> Answer<'a> {
        let call = Call {
            action,
            target,
            context,
            stance: Stance::Asked,
        };
        let decision = self.account.decide(self.actor, call, policies, None);

        let mut answer = Answer {
            identity: String::new(),
            resource: String::new(),
            outcome: match decision.verdict {
                Verdict::Allow => Outcome::Allow,
                Verdict::Depends => Outcome::Depends,
                Verdict::ExplicitDeny | Verdict::ImplicitDeny(_) => Outcome::Deny,
            },
            reason: reason_for(&decision, call).to_owned(),
            statements: decision
                .deciding
                .iter()
                .filter_map(|&cited| cite(cited, None))
                .collect(),
            depends_on: Vec::new(),
            assumes: decision
                .usual_keys
                .iter()
                .map(|key| usual_value(key))
                .collect(),
        };

        for question in &decision.questions {
            let dependency = self.dependency_on(&question.doubt);
            if !answer.depends_on.contains(&dependency) {
                answer.depends_on.push(dependency);
            }
            if question.about.statement.denies {
                answer.statements.extend(cite(question.about, None));
            }
        }

        if let Verdict::ImplicitDeny(layer) = decision.verdict {
            answer.statements = self.near_misses(call, policies, layer);
        } else if decision.verdict != Verdict::ExplicitDeny {
            let unread = self
                .account
                .statements(self.actor, target, policies)
                .filter(|cited| cited.statement.stands_for_unread);
            for policy in unread.filter_map(|cited| cited.policy) {
                answer.assumes.push(format!(
                    "what cannot be read of the policies in {} denies nothing",
                    policy.holder.address
                ));
            }
        }
        answer.assumes.dedup();
        answer
    }

    /// The Allow statements that name the action and still do not apply, in the layer that would have to allow.
    fn near_misses(
        &self,
        call: Call,
        policies: &'a [Policy<'a>],
        lacking: Layer,
    ) -> Vec<Citation<'a>> {
        let request = self.account.request(self.actor, call);

        let mut misses = Vec::new();
        for cited in self.account.statements(self.actor, call.target, policies) {
            if cited.statement.denies || cited.layer != lacking {
                continue;
            }
            let why = match evaluate::mismatch(&request, cited) {
                Some(Mismatch::Resource) => "it is about other resources".to_owned(),
                Some(Mismatch::Principal) => "it names other principals".to_owned(),
                Some(Mismatch::Condition(key)) => format!("its condition on {key} does not hold"),
                None => continue,
            };
            misses.extend(cite(cited, Some(why)));
        }
        misses.truncate(MAX_NEAR_MISSES);
        misses
    }

    fn dependency_on(&self, doubt: &Doubt) -> Dependency {
        let of_value = |value: &Value| match value.first_unknown() {
            Some(unknown) => Dependency::Unknown(unknown.cause.clone()),
            None => Dependency::Fact("a value that is not known".to_owned()),
        };
        let whether = |what: &str, text: &str| match text
            .chars()
            .find(|&character| symbols::is_unknown(character))
        {
            Some(symbol) => of_value(&self.account.links.symbols.value_of(symbol)),
            None => Dependency::Fact(format!(
                "whether this is deployed to the {what} {}",
                symbols::shown(text)
            )),
        };

        match doubt {
            Doubt::Account(account) => whether("account", account),
            Doubt::Region(region) => whether("Region", region),
            Doubt::Organization(organization) => whether("organization", organization),
            Doubt::Key(key) => Dependency::Key(key.clone()),
            Doubt::Presence(value) | Doubt::Value(value) | Doubt::Unread(value) => of_value(value),
            Doubt::Symbol(symbol) => of_value(&self.account.links.symbols.value_of(*symbol)),
        }
    }
}

/// One answer for the examples of what a resource holds, the first of which stands for all that no policy names.
fn joined<'a>(mut answers: Vec<Answer<'a>>, examples: &[SmolStr]) -> Answer<'a> {
    let mut answer = answers.remove(0);
    let mut exceptions = Vec::new();
    for (other, example) in answers.into_iter().zip(&examples[1..]) {
        if other.outcome != answer.outcome {
            exceptions.push(symbols::shown(
                example.splitn(6, ':').last().unwrap_or_default(),
            ));
            answer.statements.retain(|citation| citation.miss.is_none());
            answer.statements.extend(other.statements);
            answer.depends_on.extend(other.depends_on);
        }
    }
    if exceptions.is_empty() {
        return answer;
    }

    let exceptions = exceptions.join(", ");
    answer.reason = match answer.outcome {
        Outcome::Deny => format!("it is denied for all but {exceptions}"),
        _ => format!("the answer for {exceptions} differs from that for the rest"),
    };
    answer.outcome = Outcome::Depends;
    answer.depends_on.push(Dependency::Fact(
        "which part of the resource is meant; add its path after the resource's name".to_owned(),
    ));
    answer
}

fn cite<'a>(cited: Cited<'a>, miss: Option<String>) -> Option<Citation<'a>> {
    let policy = cited
        .policy
        .filter(|_| !cited.statement.stands_for_unread)?;
    Some(Citation {
        place: Place::of_statement(policy, cited),
        layer: cited.layer,
        is_deny: cited.statement.denies,
        sid: cited
            .statement
            .written
            .get("Sid")
            .and_then(|sid| sid.to_text())
            .filter(|sid| !sid.is_empty()),
        managed_policy: policy.managed_name,
        miss,
    })
}

fn reason_for(decision: &Decision, call: Call) -> &'static str {
    match decision.verdict {
        Verdict::Allow => "a statement allows it, and none denies it",
        Verdict::Depends
            if decision
                .deciding
                .iter()
                .any(|cited| cited.statement.stands_for_unread) =>
        {
            "only a policy that cannot be read could allow it"
        }
        Verdict::Depends => "it is allowed only if what is not known turns out so",
        Verdict::ExplicitDeny => "a statement denies it, which no Allow can override",
        Verdict::ImplicitDeny(Layer::Identity) => "no policy of the identity allows it",
        Verdict::ImplicitDeny(Layer::Boundary) => {
            "the identity's permissions boundary does not allow it"
        }
        Verdict::ImplicitDeny(Layer::Resource) if evaluate::is_on_role_session(call.action) => {
            "the role's trust policy does not allow it"
        }
        Verdict::ImplicitDeny(Layer::Resource) => {
            "the resource's own policy has to allow it, and does not"
        }
        Verdict::ImplicitDeny(Layer::ServiceControl(_) | Layer::ResourceControl) => {
            "no service control policy allows it"
        }
    }
}

fn usual_value(key: &str) -> String {
    match key.to_ascii_lowercase().as_str() {
        "aws:securetransport" | "s3:tlsversion" => format!("the request uses current TLS ({key})"),
        "aws:currenttime" | "aws:epochtime" | "aws:tokenissuetime" => {
            format!("the request is made now ({key})")
        }
        _ => format!("the identity calls directly, and not through a service ({key})"),
    }
}
