//! A condition on a resource's tag holds nobody back who may set that tag.

use super::graph::Graph;
use super::permits::{Subject, Use};
use super::technique::{Technique, TechniqueKind};
use crate::account::Actor;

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

        let mut techniques = self.map.techniques.all.iter();
        let retag = techniques.find(|other| other.kind == TechniqueKind::Retag)?;
        let mut actions = retag.actions[0].iter();
        let action = actions.find(|action| subject.asset.arn_for(&action.name).is_some())?;
        let tagging =
            self.permits
                .technique(actor, retag, &[vec![action.clone()]], Some(subject))?;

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
        found.actions.insert(0, action.written.clone());
        found.retagging = Some(retag.id);
        Some(found)
    }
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
