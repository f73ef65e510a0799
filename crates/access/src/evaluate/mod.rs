//! The IAM evaluator: whether some policies allow a request, by AWS's documented logic.
//!
//! Rules, paths and `hardpan can` all ask [`decide`]. They differ only in their [`Stance`] on what the code leaves open.

mod compare;
mod context;
mod doubt;
mod matching;
mod picks;
mod principal;
mod request;

use smol_str::SmolStr;

pub use self::compare::Home;
use self::context::Fact;
pub use self::doubt::{Doubt, Truth};
use self::matching::Attempt;
use self::picks::Test;
pub use self::principal::{Naming, service_name};
pub use self::request::{Caller, CallerKind, CanClaim, Request, Stance, Tags, Target, at_home};
use crate::policy::{Answer, Condition, Policy, Statement};

/// The part that a policy plays in a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    Identity,
    Boundary,
    /// The policy of the resource, which for a role is its trust policy.
    Resource,
    /// The service control policies at one level of the organization. Each level must allow.
    ServiceControl(usize),
    ResourceControl,
}

/// A statement, and where it comes from.
#[derive(Clone, Copy)]
pub struct Cited<'s> {
    pub statement: &'s Statement,
    pub layer: Layer,
    /// `None` where a document is judged by itself.
    pub policy: Option<&'s Policy<'s>>,
}

/// The layers that must allow a request although they grant nothing.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub has_boundary: bool,
    pub service_control_levels: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    /// It is allowed if the doubts all go its way.
    Depends,
    ExplicitDeny,
    /// Nothing in this layer allows it.
    ImplicitDeny(Layer),
}

/// A doubt, and the statement that raises it.
#[derive(Clone)]
pub struct Question<'s> {
    pub doubt: Doubt,
    pub about: Cited<'s>,
}

pub struct Decision<'s> {
    pub verdict: Verdict,
    /// The statements that allow it, or else those that deny it.
    pub deciding: Vec<Cited<'s>>,
    /// How the resource's policy names the caller, if that takes part.
    pub naming: Option<Naming>,
    pub questions: Vec<Question<'s>>,
    /// The condition keys that were taken to have their usual value.
    pub usual_keys: Vec<SmolStr>,
    /// The condition keys that the caller has to set in a particular way.
    pub picked_keys: Vec<SmolStr>,
}

pub fn decide<'s>(
    request: &Request,
    statements: impl IntoIterator<Item = Cited<'s>>,
    limits: Limits,
) -> Decision<'s> {
    let mut relevant = Vec::new();
    for cited in statements {
        add_if_relevant(request, cited, limits, &mut relevant);
    }

    // Most requests of a search for paths have no Allow at all, and no way of making them can change that.
    let grants = |cited: Cited| {
        cited.statement.allows && matches!(cited.layer, Layer::Identity | Layer::Resource)
    };
    if request.stance == Stance::Intruder
        && !request.caller.is_outsider
        && !relevant.iter().any(|one| grants(one.cited))
    {
        return Decision::new(Verdict::ImplicitDeny(Layer::Identity));
    }

    let mut tests = Vec::new();
    for Relevant { cited, .. } in &relevant {
        let statement = cited.statement;
        let conditions = statement.conditions.iter();
        tests.extend(conditions.map(|condition| Test {
            statement,
            condition,
        }));
    }

    // The caller makes the request in whichever way serves it best.
    let mut best: Option<Decision> = None;
    for picks in picks::combinations(request, &tests) {
        let attempt = Attempt {
            request,
            picks: &picks,
        };
        let mut decision = Judge::new(attempt, &relevant, limits).decide();
        if best
            .as_ref()
            .is_some_and(|best| best.cost() <= decision.cost())
        {
            continue;
        }

        note_keys(attempt, &tests, &mut decision);
        let is_allowed = decision.verdict == Verdict::Allow;
        best = Some(decision);
        if is_allowed {
            break;
        }
    }
    best.unwrap_or_else(|| Decision::new(Verdict::ImplicitDeny(Layer::Identity)))
}

/// Whether one condition passes in a request that has this value for its key, or lacks the key.
pub fn condition_passes(statement: &Statement, condition: &Condition, value: Option<&str>) -> bool {
    let request = Request {
        caller: &Caller::stranger(),
        action: "",
        target: &Target::new(""),
        context: &[],
        stance: Stance::Stranger,
        home: &Home::default(),
    };
    let attempt = Attempt {
        request: &request,
        picks: &[(&condition.key, value.map(SmolStr::new))],
    };
    attempt.passes(statement, condition).is_yes()
}

/// What keeps a statement that names a request's action from applying to it.
pub enum Mismatch {
    Resource,
    Principal,
    /// The condition on this key.
    Condition(SmolStr),
}

/// `None` if the statement is about other actions, or may apply.
pub fn mismatch(request: &Request, cited: Cited) -> Option<Mismatch> {
    let statement = cited.statement;
    let attempt = Attempt {
        request,
        picks: &[],
    };
    if attempt.has_action(statement).is_no() {
        return None;
    }
    if attempt.has_resource(statement).is_no() {
        return Some(Mismatch::Resource);
    }

    let is_unnamed = |naming| principal::names_caller(request, statement, naming, false).is_no();
    if cited.layer == Layer::Resource && Naming::ALL.into_iter().all(is_unnamed) {
        return Some(Mismatch::Principal);
    }

    let mut conditions = statement.conditions.iter();
    let failed = conditions.find(|condition| attempt.passes(statement, condition).is_no())?;
    Some(Mismatch::Condition(failed.written_key.clone()))
}

impl Decision<'_> {
    fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            deciding: Vec::new(),
            naming: None,
            questions: Vec::new(),
            usual_keys: Vec::new(),
            picked_keys: Vec::new(),
        }
    }

    pub fn is_denied(&self) -> bool {
        matches!(
            self.verdict,
            Verdict::ExplicitDeny | Verdict::ImplicitDeny(_)
        )
    }

    /// How far it is from a plain Allow.
    fn cost(&self) -> u32 {
        match self.verdict {
            Verdict::Allow | Verdict::Depends => weight_of(&self.questions),
            Verdict::ImplicitDeny(_) => u32::MAX - 1,
            Verdict::ExplicitDeny => u32::MAX,
        }
    }
}

/// A statement whose action, resource and principal fit the request, or may.
struct Relevant<'s> {
    cited: Cited<'s>,
    naming: Naming,
    doubts: Vec<Doubt>,
}

fn add_if_relevant<'s>(
    request: &Request,
    cited: Cited<'s>,
    limits: Limits,
    relevant: &mut Vec<Relevant<'s>>,
) {
    let statement = cited.statement;
    let attempt = Attempt {
        request,
        picks: &[],
    };
    if !statement.allows && !statement.denies {
        return;
    }

    let mut doubts = Vec::new();
    if !keep(attempt.has_action(statement), &mut doubts)
        || !keep(attempt.has_resource(statement), &mut doubts)
    {
        return;
    }

    let is_there = match &statement.present {
        Answer::Maybe(unknown) if statement.stands_for_unread => {
            Truth::Maybe(Doubt::Unread(unknown.clone()))
        }
        present => doubt::presence(present),
    };
    let is_attached = cited
        .policy
        .map_or(Truth::Yes, |policy| doubt::presence(&policy.present));
    let has_no_more_conditions = !statement.has_more_conditions.clone().map(Doubt::Value);
    for truth in [is_there, is_attached, has_no_more_conditions] {
        if !keep(truth, &mut doubts) {
            return;
        }
    }

    if cited.layer != Layer::Resource || statement.stands_for_unread {
        return relevant.push(Relevant {
            cited,
            naming: Naming::Directly,
            doubts,
        });
    }
    for naming in Naming::ALL {
        let mut doubts = doubts.clone();
        let names_caller = principal::names_caller(request, statement, naming, limits.has_boundary);
        if keep(names_caller, &mut doubts) {
            relevant.push(Relevant {
                cited,
                naming,
                doubts,
            });
        }
    }
}

/// Says whether the answer may be yes, and keeps its doubt.
fn keep(truth: Truth, doubts: &mut Vec<Doubt>) -> bool {
    match truth {
        Truth::No => return false,
        Truth::Maybe(doubt) => doubts.push(doubt),
        Truth::Yes => {}
    }
    true
}

/// Notes which keys the decision takes on trust.
fn note_keys(attempt: Attempt, tests: &[Test], decision: &mut Decision) {
    for Test {
        statement,
        condition,
    } in tests
    {
        let key = condition.key.as_str();
        let mut deciding = decision.deciding.iter();
        let matters =
            statement.denies || deciding.any(|cited| std::ptr::eq(cited.statement, *statement));

        let keys = match context::fact(attempt.request, key) {
            Fact::Usually(_) => &mut decision.usual_keys,
            Fact::Picked(freedom)
                if matters && !attempt.picks.contains(&(key, freedom.usual.clone())) =>
            {
                &mut decision.picked_keys
            }
            _ => continue,
        };
        if !keys.iter().any(|noted| noted.eq_ignore_ascii_case(key)) {
            keys.push(condition.written_key.clone());
        }
    }
}

fn weight_of(questions: &[Question]) -> u32 {
    questions
        .iter()
        .map(|question| question.doubt.weight())
        .sum()
}

/// The statements through which a request is allowed, and what they leave open.
#[derive(Clone, Default)]
struct Support<'s> {
    statements: Vec<Cited<'s>>,
    naming: Option<Naming>,
    questions: Vec<Question<'s>>,
}

/// A support, or the layer that gives none.
type Allowance<'s> = Result<Support<'s>, Layer>;

fn both<'s>(first: Allowance<'s>, second: Allowance<'s>) -> Allowance<'s> {
    let (mut first, second) = (first?, second?);
    first.statements.extend(second.statements);
    first.questions.extend(second.questions);
    first.naming = first.naming.or(second.naming);
    Ok(first)
}

/// The one with the lighter doubts. If neither allows, the first says why.
fn either<'s>(first: Allowance<'s>, second: Allowance<'s>) -> Allowance<'s> {
    match (&first, &second) {
        (Ok(a), Ok(b)) if weight_of(&b.questions) < weight_of(&a.questions) => second,
        (Err(_), Ok(_)) => second,
        _ => first,
    }
}

/// Joins the statements that apply to one attempt into a decision.
struct Judge<'r, 's> {
    request: &'r Request<'r>,
    limits: Limits,
    /// Those whose conditions pass too, or may.
    applying: Vec<Relevant<'s>>,
}

impl<'r, 's> Judge<'r, 's> {
    fn new(attempt: Attempt<'r>, relevant: &[Relevant<'s>], limits: Limits) -> Self {
        let mut applying = Vec::new();
        for Relevant {
            cited,
            naming,
            doubts,
        } in relevant
        {
            let statement = cited.statement;
            let mut doubts = doubts.clone();

            let mut conditions = statement.conditions.iter();
            if conditions.all(|condition| keep(attempt.passes(statement, condition), &mut doubts)) {
                applying.push(Relevant {
                    cited: *cited,
                    naming: *naming,
                    doubts,
                });
            }
        }

        Self {
            request: attempt.request,
            limits,
            applying,
        }
    }

    fn decide(&self) -> Decision<'s> {
        let mut denied = Decision::new(Verdict::ExplicitDeny);
        let mut open_denies = Vec::new();
        for deny in self
            .applying
            .iter()
            .filter(|found| found.cited.statement.denies)
        {
            // One doubt that goes the caller's way is enough to escape a Deny.
            match deny.doubts.iter().min_by_key(|doubt| doubt.weight()) {
                Some(doubt) => open_denies.push(Question {
                    doubt: doubt.clone(),
                    about: deny.cited,
                }),
                None => denied.deciding.push(deny.cited),
            }
        }
        if !denied.deciding.is_empty() {
            denied
                .deciding
                .dedup_by(|a, b| std::ptr::eq(a.statement, b.statement));
            return denied;
        }

        let mut allowance = self.grant();
        for level in 0..self.limits.service_control_levels {
            allowance = both(
                allowance,
                self.allowed_by(Layer::ServiceControl(level), None),
            );
        }
        let mut support = match allowance {
            Ok(support) => support,
            Err(layer) => return Decision::new(Verdict::ImplicitDeny(layer)),
        };

        support.questions.extend(open_denies);
        let verdict = if support.questions.is_empty() {
            Verdict::Allow
        } else {
            Verdict::Depends
        };
        Decision {
            deciding: support.statements,
            naming: support.naming,
            questions: support.questions,
            ..Decision::new(verdict)
        }
    }

    /// Whether the caller's and the resource's policies together grant the request.
    fn grant(&self) -> Allowance<'s> {
        let Request {
            caller,
            action,
            target,
            ..
        } = self.request;
        let by_resource = |naming| self.allowed_by(Layer::Resource, naming);
        if caller.is_outsider {
            return by_resource(None);
        }

        let boundary = if self.limits.has_boundary {
            self.allowed_by(Layer::Boundary, None)
        } else {
            Ok(Support::default())
        };
        let own = both(self.allowed_by(Layer::Identity, None), boundary.clone());

        // Across accounts, both sides must allow.
        if target.is_foreign {
            return both(own, by_resource(None));
        }

        let as_role = both(by_resource(Some(Naming::AsRole)), boundary);
        let named = either(as_role, by_resource(Some(Naming::Directly)));

        // A role and a key can be used only if their own policy names the caller or its account.
        let is_key = action.starts_with("kms:") && target.arn.contains(":key/");
        if !target.is_typical && (is_key || is_on_role_session(action)) {
            let delegated = both(by_resource(Some(Naming::ByAccount)), own);
            return either(delegated, named);
        }
        either(own, named)
    }

    fn allowed_by(&self, layer: Layer, naming: Option<Naming>) -> Allowance<'s> {
        let mut best = Err(layer);
        for found in &self.applying {
            let cited = found.cited;
            if cited.layer != layer
                || !cited.statement.allows
                || naming.is_some_and(|naming| naming != found.naming)
            {
                continue;
            }

            let questions = found.doubts.iter().map(|doubt| Question {
                doubt: doubt.clone(),
                about: cited,
            });
            let support = Support {
                statements: vec![cited],
                naming: (layer == Layer::Resource).then_some(found.naming),
                questions: questions.collect(),
            };
            best = either(best, Ok(support));
        }
        best
    }
}

/// Whether a role's trust policy governs the action.
pub fn is_on_role_session(action: &str) -> bool {
    action.starts_with("sts:assumerole")
        || matches!(action, "sts:tagsession" | "sts:setsourceidentity")
}
