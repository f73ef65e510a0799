//! A condition on a tag holds nobody back who may set that tag.

use super::graph::Graph;
use super::permits::{Subject, Use};
use super::step::{ADMINISTRATOR, Step};
use super::technique::{Technique, TechniqueKind};
use crate::account::Actor;
use crate::evaluate::Caller;
use crate::symbols;

impl<'a> Graph<'a> {
    /// The use of a technique on a subject that the actor first gives whatever tags its policies ask for.
    pub(super) fn after_retagging(
        &self,
        actor: Actor<'_, 'a>,
        technique: &Technique,
        subject: &Subject<'_, 'a>,
    ) -> Option<Use<'a>> {
        if !tests_tags(actor, technique) {
            return None;
        }

        let (retag, tagging) = self.tagging(actor, subject)?;

        let mut asset = subject.asset.clone();
        asset.target.is_retagged = true;
        let retagged = Subject {
            asset: &asset,
            ..*subject
        };
        let mut found =
            self.permits
                .technique(actor, technique, &technique.actions, Some(&retagged))?;

        found.basis.require(tagging.basis);
        found.actions = [tagging.actions, found.actions].concat();
        found.retagging = Some(retag.id);
        Some(found)
    }

    /// The technique of tagging, and its use on a subject.
    fn tagging(
        &self,
        actor: Actor<'_, 'a>,
        subject: &Subject<'_, 'a>,
    ) -> Option<(&'a Technique, Use<'a>)> {
        let mut techniques = self.map.techniques.all.iter();
        let retag = techniques.find(|other| other.kind == TechniqueKind::Retag)?;

        let mut actions = retag.actions[0].iter();
        let action = actions.find(|action| subject.asset.arn_for(&action.name).is_some())?;
        let found = self
            .permits
            .technique(actor, retag, &[vec![action.clone()]], Some(subject))?;
        Some((retag, found))
    }
}

/// The step to administrator of an identity that is allowed everything once it has some tags, and may set them.
pub fn tags_itself<'a>(graph: &Graph<'a>, source: usize) -> Option<Step<'a>> {
    let identity = graph.identity(source);

    for allow in identity
        .policies
        .iter()
        .flat_map(|policy| policy.document.allows())
    {
        let mut tags = Vec::new();
        for condition in &allow.conditions {
            if let Some(key) = condition.key.strip_prefix("aws:principaltag/")
                && let Some(value) = condition.values.first()
            {
                tags.push((key.into(), symbols::example_of(&value.pattern).into()));
            }
        }
        if tags.is_empty() {
            continue;
        }

        let caller = Caller {
            tags: Some(tags),
            ..identity.caller.clone()
        };
        let Some(basis) = graph.allows_everything(Actor {
            caller: &caller,
            ..identity.actor()
        }) else {
            continue;
        };

        let itself = Subject {
            asset: &identity.asset,
            policies: &[],
            context: &[],
        };
        let (retag, mut tagging) = graph.tagging(identity.actor(), &itself)?;
        tagging.basis.require(basis);

        return Some(graph.step_of(source, ADMINISTRATOR, retag, tagging));
    }
    None
}

/// Whether a statement of the actor's about the technique's first action has a condition on the resource's tags.
fn tests_tags(actor: Actor, technique: &Technique) -> bool {
    for statement in actor
        .policies
        .iter()
        .flat_map(|policy| &policy.document.statements)
    {
        let has_test = statement
            .conditions
            .iter()
            .any(|condition| condition.key.contains(":resourcetag/"));
        if has_test
            && technique.actions[0]
                .iter()
                .any(|action| statement.covers(&action.name))
        {
            return true;
        }
    }
    false
}
