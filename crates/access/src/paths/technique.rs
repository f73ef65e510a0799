//! The techniques by which one identity gets more than it has. They are data, in the pages of corpus/guidance/techniques.

use hardpan_syntax::Pos;
use hardpan_syntax::hcl::{self, Block, Expr, ExprKind};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

const OPENING_FENCE: &str = "```hcl technique\n";
const ARGUMENTS: [&str; 10] = [
    "actions",
    "assumes",
    "context",
    "how",
    "needs",
    "removes",
    "resource",
    "services",
    "targets",
    "uncertain",
];

pub const PASS_ROLE: &str = "iam:passrole";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TechniqueKind {
    /// Takes a session of a role that trusts the caller.
    Assume,
    /// Has a service run the caller's code as a role.
    PassRole,
    /// Gets a user's credentials, a role's trust or a group's membership.
    Become,
    /// Gives an identity further permissions.
    Grant,
    /// Removes what holds an identity's permissions back.
    Lift,
    /// Makes a new administrator.
    Create,
    /// Runs the caller's code in a workload that exists.
    Enter,
    /// Reads a store's data, or a workload's settings.
    Read,
    /// Gives a resource the tag that a condition on some other technique asks for.
    Retag,
}

/// One block of a page. `docs/paths.md` describes its arguments.
pub struct Technique {
    /// The page's ID.
    pub id: &'static str,
    pub kind: TechniqueKind,
    /// What the caller does, such as `replaces the function's code`.
    pub how: SmolStr,
    /// Each of these must be allowed, in one of its alternatives. The first is the one that acts on the target.
    pub actions: Vec<Vec<Action>>,
    /// What it works on, such as `role` or `function`.
    pub targets: Vec<SmolStr>,
    /// The services that the role must trust.
    pub services: Vec<SmolStr>,
    /// A further ARN on which the actions must be allowed. Each `*` in it is the caller's choice.
    pub resource: Option<SmolStr>,
    pub context: Vec<(SmolStr, Vec<SmolStr>)>,
    /// `instance profile`, `code`, an action that the workload's role must have, or the names of a setting that must be on.
    pub needs: Vec<SmolStr>,
    /// For [`TechniqueKind::Lift`]: `boundary` or `deny`.
    pub removes: Option<SmolStr>,
    pub assumes: Option<SmolStr>,
    /// Whether it works only in circumstances that are more often absent than present.
    pub is_uncertain: bool,
}

#[derive(Clone)]
pub struct Action {
    pub written: SmolStr,
    /// In lower case.
    pub name: SmolStr,
    /// Its position among the actions of all techniques.
    pub number: usize,
}

#[derive(Default)]
pub struct Techniques {
    pub all: Vec<Technique>,
    /// Each action that some technique needs, in lower case, with its number.
    pub(super) numbers: FxHashMap<SmolStr, usize>,
    /// The same, sorted.
    pub(super) actions: Vec<(SmolStr, usize)>,
}

impl Techniques {
    /// Reads the techniques in these pages, each given as its ID and its text.
    pub fn read(
        pages: impl IntoIterator<Item = (&'static str, &'static str)>,
    ) -> Result<Self, String> {
        let mut techniques = Self::default();
        for (id, text) in pages {
            techniques
                .add_page(id, text)
                .map_err(|why| format!("the technique {id} is broken: {why}"))?;
        }

        // Steps ask for these two, though a page need not name them.
        for action in [PASS_ROLE, super::steps::ADMINISTRATORS_ACTION] {
            techniques.action(action);
        }
        techniques.actions = techniques.numbers.clone().into_iter().collect();
        techniques.actions.sort();
        Ok(techniques)
    }

    fn add_page(&mut self, id: &'static str, text: &str) -> Result<(), String> {
        let (_, rest) = text
            .split_once(OPENING_FENCE)
            .ok_or("it has no `hcl technique` block")?;
        let (code, _) = rest.split_once("```").ok_or("its block is not closed")?;

        let document = hcl::parse(code, Pos::NONE).map_err(|error| error.message.to_string())?;
        for block in &document.body.blocks {
            let technique = self.technique(id, block)?;
            self.all.push(technique);
        }
        Ok(())
    }

    fn technique(&mut self, id: &'static str, block: &Block) -> Result<Technique, String> {
        let kind = match block.kind.as_str() {
            "assume" => TechniqueKind::Assume,
            "pass_role" => TechniqueKind::PassRole,
            "become" => TechniqueKind::Become,
            "grant" => TechniqueKind::Grant,
            "lift" => TechniqueKind::Lift,
            "create" => TechniqueKind::Create,
            "enter" => TechniqueKind::Enter,
            "read" => TechniqueKind::Read,
            "retag" => TechniqueKind::Retag,
            other => return Err(format!("`{other}` is no kind of technique")),
        };
        let body = &block.body;
        if let Some(stray) = body
            .attributes
            .iter()
            .find(|argument| !ARGUMENTS.contains(&argument.name.as_str()))
        {
            return Err(format!("a technique has no `{}`", stray.name));
        }
        let texts = |name| body.expr(name).map(texts_in).unwrap_or_default();

        let mut actions = Vec::new();
        if kind == TechniqueKind::PassRole {
            actions.push(vec![self.action("iam:PassRole")]);
        }
        for alternatives in items_of(body.expr("actions").ok_or("it has no `actions`")?) {
            actions.push(
                texts_in(alternatives)
                    .iter()
                    .map(|action| self.action(action))
                    .collect(),
            );
        }

        let mut context = Vec::new();
        if let Some(ExprKind::Object(entries)) = body.expr("context").map(|context| &context.kind) {
            for (key, values) in entries {
                context.push((
                    key.as_str().unwrap_or_default().to_ascii_lowercase().into(),
                    texts_in(values),
                ));
            }
        }

        Ok(Technique {
            id,
            kind,
            how: texts("how").pop().ok_or("it has no `how`")?,
            actions,
            targets: texts("targets"),
            services: texts("services"),
            resource: texts("resource").pop(),
            context,
            needs: texts("needs"),
            removes: texts("removes").pop(),
            assumes: texts("assumes").pop(),
            is_uncertain: body.expr("uncertain").is_some(),
        })
    }

    fn action(&mut self, written: &str) -> Action {
        let name: SmolStr = written.to_ascii_lowercase().into();
        let next = self.numbers.len();
        Action {
            number: *self.numbers.entry(name.clone()).or_insert(next),
            written: written.into(),
            name,
        }
    }
}

impl Technique {
    /// Whether it changes a file or an image that the workload runs, and so needs to know which that is.
    pub fn needs_code(&self) -> bool {
        self.needs == ["code"]
    }

    pub fn works_on(&self, noun: &str) -> bool {
        self.targets.iter().any(|target| target == noun)
    }
}

/// The items of a list. Anything else is a list of one.
fn items_of(expr: &Expr) -> &[Expr] {
    match &expr.kind {
        ExprKind::Tuple(items) => items,
        _ => std::slice::from_ref(expr),
    }
}

fn texts_in(expr: &Expr) -> Vec<SmolStr> {
    items_of(expr)
        .iter()
        .filter_map(Expr::as_str)
        .map(SmolStr::new)
        .collect()
}
