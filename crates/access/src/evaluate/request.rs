//! A request, as the evaluator is asked about it.

use smol_str::{SmolStr, format_smolstr};

use super::Home;
use crate::policy::arn::{Arn, whole_account};
use crate::symbols::{ACCOUNT, REGION, UNNAMED};

pub struct Request<'r> {
    pub caller: &'r Caller,
    /// In lower case. Empty for "whatever a statement names".
    pub action: &'r str,
    pub target: &'r Target,
    /// The values of condition keys, by keys in lower case. A key without values is absent.
    pub context: &'r [(SmolStr, Vec<SmolStr>)],
    pub stance: Stance,
    pub home: &'r Home,
}

/// What to make of the condition keys that neither the request nor the code settles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// They are unknown, and so the answer may depend on them.
    Asked,
    /// The caller is anyone at all. It picks what it likes, except what belongs to someone in particular.
    Stranger,
    /// The caller is whoever holds a policy, and calls directly. It picks how and from where, but not on what.
    Holder,
    /// The caller has taken an identity over, and meets whatever condition that identity could.
    Intruder,
}

/// Whether a caller can get a token in which a claim, such as `sub`, fits a pattern in lower case.
pub type CanClaim = fn(claim: &str, pattern: &str) -> bool;

#[derive(Clone, Copy, Debug)]
pub enum CallerKind {
    Anonymous,
    User,
    Role,
    Service,
    Federated(CanClaim),
}

/// `None` if they are not known. Their keys are in lower case.
pub type Tags = Option<Vec<(SmolStr, SmolStr)>>;

#[derive(Clone, Debug)]
pub struct Caller {
    pub kind: CallerKind,
    /// The ARN of a user, a role or an identity provider, or a service's name.
    pub id: SmolStr,
    /// Empty for a caller that has none.
    pub account: SmolStr,
    pub tags: Tags,
    /// Whether its own policies are out of sight, and so are taken to allow the request.
    pub is_outsider: bool,
}

impl Caller {
    /// A role of this account that no policy names.
    pub fn unnamed_in(account: &str) -> Self {
        Self {
            kind: CallerKind::Role,
            id: format_smolstr!("arn:aws:iam::{account}:role/{UNNAMED}"),
            account: account.into(),
            tags: Some(Vec::new()),
            is_outsider: true,
        }
    }

    /// A role of an account that no policy names.
    pub fn stranger() -> Self {
        Self::unnamed_in(UNNAMED)
    }

    /// The user or the role that a policy's principal names. For a whole account, it is any role in that.
    pub fn named_by(principal: &str) -> Self {
        if let Some(account) = whole_account(principal) {
            return Self::unnamed_in(account);
        }

        let arn = Arn::parse(principal);
        let mut caller = Self::unnamed_in(arn.as_ref().map_or(UNNAMED, |arn| arn.account));
        let resource = arn.map_or("", |arn| arn.resource);
        caller.id = match resource.strip_prefix("assumed-role/") {
            Some(session) => caller
                .id
                .replace(UNNAMED, session.split('/').next().unwrap_or_default())
                .into(),
            None => principal.into(),
        };
        if resource.starts_with("user/") {
            caller.kind = CallerKind::User;
        }
        caller
    }

    /// Whoever in the deployment's account holds a policy.
    pub fn holder() -> Self {
        Self {
            is_outsider: false,
            ..Self::unnamed_in(ACCOUNT)
        }
    }

    /// A caller that belongs to no account.
    pub fn without_account(kind: CallerKind, id: &str) -> Self {
        Self {
            kind,
            id: id.into(),
            account: SmolStr::default(),
            tags: Some(Vec::new()),
            is_outsider: true,
        }
    }

    pub fn is_iam_identity(&self) -> bool {
        matches!(self.kind, CallerKind::User | CallerKind::Role)
    }
}

/// What a request is about.
#[derive(Clone, Debug)]
pub struct Target {
    /// Empty for the resource that holds the policy, whatever its ARN is. `*` for an action that takes no resource.
    pub arn: SmolStr,
    pub account: SmolStr,
    pub tags: Tags,
    /// Whether it is in another account than the deployment's identities.
    pub is_foreign: bool,
    /// Whether it stands for every resource of its kind, and so has no property that a condition could ask for.
    pub is_typical: bool,
    /// Whether the caller has given it the tags that it likes.
    pub is_retagged: bool,
}

impl Target {
    /// A resource of the deployment's account that has no tags.
    pub fn new(arn: impl Into<SmolStr>) -> Self {
        Self {
            arn: arn.into(),
            account: ACCOUNT.into(),
            tags: Some(Vec::new()),
            is_foreign: false,
            is_typical: false,
            is_retagged: false,
        }
    }

    pub fn typical(arn: impl Into<SmolStr>) -> Self {
        Self {
            is_typical: true,
            ..Self::new(arn)
        }
    }

    /// Any resource of any service.
    pub fn anything() -> Self {
        Self::typical(format_smolstr!(
            "arn:aws:{UNNAMED}:{REGION}:{ACCOUNT}:{UNNAMED}"
        ))
    }

    /// The same resource's part with this ARN, such as one of a bucket's objects.
    pub fn with_arn(&self, arn: impl Into<SmolStr>) -> Self {
        Self {
            arn: arn.into(),
            ..self.clone()
        }
    }
}

/// A resource type's pattern, such as `arn:aws:iam::*:role/*`, with the deployment's own Region and account in it.
pub fn at_home(pattern: &str) -> String {
    let mut fields: Vec<_> = pattern.splitn(6, ':').collect();
    for (position, own) in [(3, REGION), (4, ACCOUNT)] {
        if fields.len() == 6 && fields[position] == "*" {
            fields[position] = own;
        }
    }
    fields.join(":")
}
