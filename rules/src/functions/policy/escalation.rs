//! Sets of actions with which an identity can gain permissions that it was not given.

use super::document::Document;
use super::statement::Statement;
use super::term::Answer;

/// An action, and the kind of resource of which it must reach all.
pub type Step = (&'static str, &'static str);

pub const PASS_ROLE: Step = ("iam:PassRole", "role");

#[rustfmt::skip]
const ALONE: &[Step] = &[
    ("iam:AttachUserPolicy", "user"), ("iam:AttachGroupPolicy", "group"), ("iam:AttachRolePolicy", "role"),
    ("iam:PutUserPolicy", "user"), ("iam:PutGroupPolicy", "group"), ("iam:PutRolePolicy", "role"),
    ("iam:CreatePolicyVersion", "policy"), ("iam:SetDefaultPolicyVersion", "policy"), ("iam:AddUserToGroup", "group"),
    ("iam:CreateLoginProfile", "user"), ("iam:UpdateLoginProfile", "user"), ("iam:UpdateAssumeRolePolicy", "role"),
    ("iam:UpdateSAMLProvider", "saml-provider"), ("sso:CreateAccountAssignment", ""),
    ("sso:AttachManagedPolicyToPermissionSet", ""), ("sso:PutInlinePolicyToPermissionSet", ""),
];

/// Each starts code of the caller's choice under a role that it passes.
#[rustfmt::skip]
const WITH_PASS_ROLE: &[Step] = &[
    ("ec2:RunInstances", "instance"), ("ec2:RequestSpotInstances", ""), ("ec2:AssociateIamInstanceProfile", "instance"),
    ("lambda:CreateFunction", "function"), ("lambda:UpdateFunctionConfiguration", "function"),
    ("cloudformation:CreateStack", "stack"), ("cloudformation:UpdateStack", "stack"),
    ("cloudformation:CreateStackSet", "stackset"), ("glue:CreateDevEndpoint", "devendpoint"), ("glue:CreateJob", "job"),
    ("glue:UpdateJob", "job"), ("datapipeline:PutPipelineDefinition", "pipeline"), ("codebuild:CreateProject", "project"),
    ("ecs:RunTask", "task-definition"), ("sagemaker:CreateNotebookInstance", "notebook-instance"),
    ("sagemaker:CreateTrainingJob", "training-job"), ("sagemaker:CreateProcessingJob", "processing-job"),
    ("states:CreateStateMachine", "statemachine"), ("apprunner:CreateService", "service"),
];

/// Whether `allow` grants the step's action on all resources of its kind, or on the caller.
pub fn reaches_all(document: &Document, allow: &Statement, (action, kind): Step) -> Answer {
    if !document.grants(allow, action) {
        return Answer::No;
    }
    let service = action.split(':').next().unwrap_or_default();
    // Managing one's own password or keys gains nothing, but writing one's own policy does.
    let is_own = |text: &str| action.ends_with("UserPolicy") && text.ends_with("${aws:username}");
    let edits_itself = Answer::any(allow.resources.iter().map(|resource| resource.is(is_own)));
    allow.any_resource_of(service, kind).or(edits_itself).and(allow.is_unnarrowed())
}

pub struct Path<'a> {
    pub statement: &'a Statement,
    pub open: Answer,
    pub actions: String,
}

/// The ways to escalate that `allow` opens alone.
pub fn direct<'a>(document: &Document, allow: &'a Statement) -> Vec<Path<'a>> {
    let path =
        |step: &Step| Path { statement: allow, open: reaches_all(document, allow, *step), actions: step.0.into() };
    ALONE.iter().map(path).filter(|path| !path.open.is_no()).collect()
}

/// The ways to escalate by passing any role, with the second action from any of the documents.
pub fn through_roles(documents: &[Document]) -> Vec<Path<'_>> {
    let grants = |step: Step| {
        let is_denied = |allow| documents.iter().any(|other| other.cancels(allow, step.0));
        let allows = documents.iter().flat_map(|document| document.allows().map(move |allow| (document, allow)));
        let found =
            allows.map(|(document, allow)| (allow, reaches_all(document, allow, step).and(allow.listed.clone())));
        found.filter(|(allow, open)| !open.is_no() && !is_denied(allow)).collect::<Vec<_>>()
    };
    let mut paths = Vec::new();
    for (statement, passes) in grants(PASS_ROLE) {
        for step in WITH_PASS_ROLE {
            let open = Answer::any(grants(*step).into_iter().map(|(_, open)| open)).and(passes.clone());
            if !open.is_no() {
                paths.push(Path { statement, open, actions: format!("{} with {}", PASS_ROLE.0, step.0) });
            }
        }
    }
    paths
}
