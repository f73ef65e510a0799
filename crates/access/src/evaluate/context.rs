//! The value of each condition key in a request.

use hardpan_schemas::resource_types;
use ipnet::IpNet;
use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use super::request::{CallerKind, CanClaim, Request, Stance, Tags};
use crate::policy::arn::Arn;
use crate::symbols::{ACCOUNT, HOLDER_NAME, ORGANIZATION, UNNAMED};

/// A range with a shorter prefix is much of the internet.
pub(super) const MIN_NARROW_PREFIX: u8 = 8;

/// Keys whose value belongs to a particular owner, so that a stranger cannot pick one that a policy names.
const OWNED_KEYS: &[&str] = &[
    "aws:principalarn",
    "aws:principalorgid",
    "aws:principalorgpaths",
    "aws:userid",
    "aws:sourceaccount",
    "aws:sourcearn",
    "aws:sourceowner",
    "aws:sourceorgid",
    "aws:sourceorgpaths",
    "aws:sourcevpc",
    "aws:sourcevpcarn",
    "aws:sourcevpce",
    "aws:vpcsourceip",
    "aws:vpceaccount",
    "aws:vpceorgid",
    "aws:vpceorgpaths",
    "s3:dataaccesspointaccount",
    "s3:dataaccesspointarn",
    "s3:accesspointnetworkorigin",
    "sns:endpoint",
    "lambda:eventsourcetoken",
    "elasticfilesystem:accesspointarn",
    "vpc-lattice-svcs:sourcevpc",
    "vpc-lattice-svcs:sourcevpcowneraccount",
];

/// Keys that say when, how and from where a caller acts, but not on what.
const SESSION_KEYS: &[&str] = &[
    "aws:multifactorauthpresent",
    "aws:multifactorauthage",
    "aws:requestedregion",
    "aws:sourceip",
    "aws:sourcevpc",
    "aws:sourcevpce",
    "aws:useragent",
    "aws:referer",
];

/// Keys that only a service sets, when it calls on someone's behalf.
const ON_BEHALF_KEYS: &[&str] = &[
    "aws:calledvia",
    "aws:calledviafirst",
    "aws:calledvialast",
    "aws:sourceaccount",
    "aws:sourcearn",
    "aws:sourceorgid",
    "aws:sourceorgpaths",
    "aws:sourceowner",
    "kms:viaservice",
];

/// What is known of one condition key.
pub(super) enum Fact {
    /// With no value, the request lacks the key.
    Is(Vec<SmolStr>),
    /// It has this value unless the caller does something unusual.
    Usually(Option<SmolStr>),
    Unknown,
    /// The caller picks it.
    Picked(Freedom),
}

/// The values that a caller can give a key.
pub(super) struct Freedom {
    /// What it is if the caller does nothing about it.
    pub usual: Option<SmolStr>,
    pub may_be_absent: bool,
    /// Which of a policy's values the caller can fit.
    pub can_claim: CanClaim,
}

impl Fact {
    const ABSENT: Self = Self::Is(Vec::new());

    fn one(value: impl Into<SmolStr>) -> Self {
        Self::Is(vec![value.into()])
    }

    fn free(usual: Option<&str>) -> Self {
        Self::Picked(Freedom {
            usual: usual.map(SmolStr::new),
            may_be_absent: usual.is_none(),
            can_claim: |_, _| true,
        })
    }

    /// Any value that is nobody's in particular.
    fn unowned(may_be_absent: bool) -> Self {
        Self::Picked(Freedom {
            usual: Some(UNNAMED.into()),
            may_be_absent,
            can_claim: |_, pattern| fits_strangers(pattern),
        })
    }
}

pub(super) fn fact(request: &Request, key: &str) -> Fact {
    if let Some((_, values)) = request.context.iter().find(|(given, _)| given == key) {
        return Fact::Is(values.clone());
    }
    if let CallerKind::Federated(can_claim) = request.caller.kind
        && !key.starts_with("aws:")
        && !key.starts_with("sts:")
    {
        return Fact::Picked(Freedom {
            usual: Some(UNNAMED.into()),
            may_be_absent: false,
            can_claim,
        });
    }

    if let Some(fact) = of_any_request(request, key) {
        return fact;
    }
    if request.stance == Stance::Stranger {
        return of_stranger(request, key);
    }
    if let Some(fact) = of_target(request, key) {
        return fact;
    }
    if let Some(fact) = of_caller(request, key) {
        return fact;
    }
    of_circumstances(request, key)
}

/// The keys that have the same value whatever the stance.
fn of_any_request(request: &Request, key: &str) -> Option<Fact> {
    let caller = request.caller;
    let is_service = matches!(caller.kind, CallerKind::Service);
    let is_anonymous = matches!(caller.kind, CallerKind::Anonymous);

    Some(match key {
        "aws:resourceaccount" | "s3:resourceaccount" => Fact::one(request.target.account.clone()),
        "aws:resourceorgid" if !request.target.is_foreign => Fact::one(ORGANIZATION),
        "aws:principalaccount" if is_anonymous => Fact::one("anonymous"),
        "aws:principalaccount" | "kms:calleraccount" if caller.is_iam_identity() => {
            Fact::one(caller.account.clone())
        }
        "aws:principalaccount"
        | "aws:principalarn"
        | "aws:principalorgid"
        | "aws:principalorgpaths"
        | "aws:username"
            if !caller.is_iam_identity() =>
        {
            Fact::ABSENT
        }
        "aws:principalisawsservice" if is_anonymous => Fact::ABSENT,
        "aws:principalisawsservice" => Fact::one(is_service.to_smolstr()),
        "aws:principalservicename" | "aws:principalservicenameslist" if is_service => {
            Fact::one(caller.id.clone())
        }
        "aws:principalservicename" | "aws:principalservicenameslist" => Fact::ABSENT,
        "aws:currenttime" | "aws:epochtime" | "aws:tokenissuetime" => {
            Fact::Usually(Some(jiff::Timestamp::now().as_second().to_smolstr()))
        }
        _ => return None,
    })
}

fn of_stranger(request: &Request, key: &str) -> Fact {
    let is_service = matches!(request.caller.kind, CallerKind::Service);
    match key {
        "aws:sourceip" => Fact::unowned(is_service),
        "aws:securetransport" => Fact::free(Some("true")),
        "aws:viaawsservice" | "elasticfilesystem:accessedviamounttarget" => Fact::one("false"),
        "kms:calleraccount" => Fact::unowned(false),
        // A client sends any Referer it likes. But SES fills it in itself, and so does a service its encryption context.
        _ if is_service && (key == "aws:referer" || key.starts_with("kms:encryptioncontext:")) => {
            Fact::unowned(true)
        }
        _ if OWNED_KEYS.contains(&key) => Fact::unowned(true),
        _ => Fact::free(None),
    }
}

fn of_target(request: &Request, key: &str) -> Option<Fact> {
    let (name, tag) = key.split_once('/')?;
    if name.ends_with(":resourcetag") || name == "s3:buckettag" {
        if request.target.is_retagged {
            return Some(Fact::free(None));
        }
        return Some(tag_in(&request.target.tags, tag));
    }
    None
}

fn of_caller(request: &Request, key: &str) -> Option<Fact> {
    let caller = request.caller;
    if !caller.is_iam_identity() {
        return None;
    }
    let is_user = matches!(caller.kind, CallerKind::User);

    // An intruder in another account can be whichever of its identities the policy wants.
    let is_about_identity = key.starts_with("aws:principal") || key.starts_with("aws:user");
    if is_about_identity && caller.is_outsider && request.stance == Stance::Intruder {
        return Some(Fact::free(None));
    }

    // Who is asked about as any account at all can name its role as it likes.
    if key == "aws:principalarn" && caller.account == UNNAMED {
        return Some(Fact::unowned(false));
    }
    if let Some(tag) = key.strip_prefix("aws:principaltag/") {
        return Some(tag_in(&caller.tags, tag));
    }

    Some(match key {
        "aws:principalarn" => Fact::one(caller.id.clone()),
        "aws:principalorgid" if caller.account == ACCOUNT || !caller.is_outsider => {
            Fact::one(ORGANIZATION)
        }
        "aws:principaltype" if request.stance == Stance::Holder => Fact::free(Some("User")),
        "aws:principaltype" if is_user => Fact::one("User"),
        "aws:principaltype" => Fact::one("AssumedRole"),
        // Whoever holds a policy may be a user, but not the one whose name a typical resource has.
        "aws:username" if request.stance == Stance::Holder => Fact::one(HOLDER_NAME),
        "aws:username" if is_user => Fact::one(caller.id.rsplit('/').next()?),
        "aws:username" => Fact::ABSENT,
        "aws:userid" if request.stance == Stance::Holder => Fact::one(HOLDER_NAME),
        "aws:userid" if request.stance == Stance::Intruder => {
            Fact::one(format_smolstr!("{UNNAMED}:{UNNAMED}"))
        }
        _ => return None,
    })
}

/// The keys that tell how the request is made.
fn of_circumstances(request: &Request, key: &str) -> Fact {
    let is_service = matches!(request.caller.kind, CallerKind::Service);
    match key {
        "aws:securetransport" => return Fact::Usually(Some("true".into())),
        "s3:tlsversion" => return Fact::Usually(Some("1.3".into())),
        "aws:viaawsservice" => return Fact::Usually(Some("false".into())),
        _ => {}
    }

    // KMS is mostly called through another service, so a question about it has no usual answer.
    let is_open_question = request.stance == Stance::Asked && key == "kms:viaservice";
    if !is_service && !is_open_question && ON_BEHALF_KEYS.contains(&key) {
        return Fact::Usually(None);
    }

    let is_of_service = !key.starts_with("aws:");
    if is_of_service && resource_types::takes_key(request.action, key) == Some(false) {
        return Fact::ABSENT;
    }

    let is_about_home = key.contains("orgpaths") || SESSION_KEYS.contains(&key);
    match request.stance {
        Stance::Asked => Fact::Unknown,
        _ if key == "aws:requestedregion" => Fact::free(Some(UNNAMED)),
        _ if is_about_home => Fact::free(None),
        Stance::Intruder if !request.target.is_typical => Fact::free(None),
        // An action that is only a pattern has no keys of its own.
        _ if is_of_service && resource_types::takes_key(request.action, key).is_some() => {
            Fact::one(UNNAMED)
        }
        _ => Fact::ABSENT,
    }
}

fn tag_in(tags: &Tags, wanted: &str) -> Fact {
    let Some(tags) = tags else {
        return Fact::Unknown;
    };
    match tags.iter().find(|(key, _)| key == wanted) {
        Some((_, value)) => Fact::one(value.clone()),
        None => Fact::ABSENT,
    }
}

/// Whether a policy's value fits callers of any account, or much of the internet.
fn fits_strangers(pattern: &str) -> bool {
    if let Ok(network) = pattern.parse::<IpNet>() {
        return network.prefix_len() < MIN_NARROW_PREFIX;
    }
    if let Some(arn) = Arn::parse(pattern) {
        return arn.spans_accounts();
    }

    // `o-*` is any organization, and `vpce-*` any endpoint.
    let id = ["o-", "vpce-", "vpc-"]
        .iter()
        .find_map(|prefix| pattern.strip_prefix(prefix))
        .unwrap_or(pattern);
    id.starts_with('*') && id.len() < 4
}
