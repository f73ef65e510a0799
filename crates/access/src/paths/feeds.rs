//! Finds the queues and topics whose messages functions are called with.

use std::rc::Rc;

use hardpan_model::Origin;
use hardpan_schemas::reach::REACH;
use rustc_hash::FxHashMap;

use super::graph::{Edge, Map, Node};
use super::step::{Basis, Certainty, Step, StepKind};
use crate::Place;

/// By the position of each function, the steps to it from what feeds it.
pub fn find<'a>(map: &Map<'a>) -> FxHashMap<usize, Vec<Edge<'a>>> {
    let links = map.account.links;
    let assets = &map.assets[..map.declared_assets];
    let positions: FxHashMap<_, _> = assets.iter().map(|asset| &asset.name).zip(0..).collect();

    let mut edges = FxHashMap::<_, Vec<_>>::default();
    for (position, function) in assets.iter().enumerate() {
        for &part in &function.parts {
            let feeds = REACH.of(&part.kind).feeds.iter();
            for feed in feeds.flat_map(|link| links.resources_named_at(part, link.path, link.kind))
            {
                let Some(&source) = positions.get(&feed.address) else {
                    continue;
                };

                let mut basis = Basis::at(Place::new(part, Origin::default()));
                basis.assume(
                    Certainty::Possible,
                    format!("a message can make {} act for its sender", function.name),
                );
                let how = "passes the message to the function";
                let step = Step::new(&feed.address, &function.name, StepKind::Lateral, how, basis);
                edges.entry(position).or_default().push(Edge {
                    source: Node::Control(source),
                    step: Rc::new(step),
                });
            }
        }
    }
    edges
}
