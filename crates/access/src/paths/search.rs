//! Finds, for everything that can get to some goals, its firmest and then shortest route there.
//!
//! The search runs backwards from the goals. What has a route is not asked about again, so many identities that can
//! all reach each other still take linear time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::graph::{Edge, Graph, Map, Node};
use super::step::{Certainty, Step};

/// How good a route is. Less is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub certainty: Certainty,
    pub length: usize,
}

impl Cost {
    fn after(self, step: &Step) -> Self {
        Self {
            certainty: self.certainty.max(step.basis.certainty),
            length: self.length + 1,
        }
    }

    /// The least that a route with one more step can cost.
    fn plus_one(self) -> Self {
        Self {
            length: self.length + 1,
            ..self
        }
    }
}

/// A node from which these steps lead to the goal. With no steps, the node is the goal.
pub struct Seed<'a> {
    pub node: Node,
    pub steps: Vec<Rc<Step<'a>>>,
}

impl Seed<'_> {
    pub fn goal(node: Node) -> Self {
        Self {
            node,
            steps: Vec::new(),
        }
    }
}

#[derive(Clone)]
struct Route<'a> {
    cost: Cost,
    steps: Vec<Rc<Step<'a>>>,
    /// Where those steps lead, unless that is the goal.
    next: Option<Node>,
}

pub struct Routes<'a> {
    map: &'a Map<'a>,
    by_node: Vec<Option<Route<'a>>>,
    /// The nodes that have a route, best first.
    pub reached: Vec<Node>,
    waiting: BinaryHeap<Reverse<(Cost, Node)>>,
}

impl<'a> Routes<'a> {
    /// Routes that are less certain than `limit` are not looked for.
    pub fn to(graph: &Graph<'a>, seeds: Vec<Seed<'a>>, limit: Certainty) -> Self {
        let mut routes = Self {
            map: graph.map,
            by_node: vec![None; graph.map.node_count()],
            reached: Vec::new(),
            waiting: BinaryHeap::new(),
        };
        for Seed { node, steps } in seeds {
            let cost = steps
                .iter()
                .fold(Cost::default(), |cost, step| cost.after(step));
            routes.offer(
                node,
                Route {
                    cost,
                    steps,
                    next: None,
                },
                limit,
            );
        }

        let mut remaining = FxHashMap::default();
        while let Some(Reverse((cost, node))) = routes.waiting.pop() {
            // A node waits again each time that it gets a better route.
            if routes.cost_from(node) == Some(cost) {
                routes.reached.push(node);
                routes.extend_from(graph, node, cost, limit, &mut remaining);
            }
        }
        routes
    }

    fn extend_from(
        &mut self,
        graph: &Graph<'a>,
        node: Node,
        cost: Cost,
        limit: Certainty,
        remaining: &mut FxHashMap<usize, Vec<usize>>,
    ) {
        let could_improve = |source| {
            self.cost_from(source)
                .is_none_or(|known| known > cost.plus_one())
        };
        let mut edges = graph.free_edges_to(node, could_improve);

        let techniques = graph.techniques_for(node);
        let mut firm_techniques = techniques.to_vec();
        firm_techniques.retain(|&technique| !self.map.techniques.all[technique].is_uncertain);

        for identity in graph.candidates_for(node, techniques, remaining, could_improve) {
            let source = Node::Identity(identity);

            // An uncertain technique cannot better a route that is there already.
            let wants_any = limit == Certainty::Possible && self.cost_from(source).is_none();
            let step = match node {
                Node::Identity(target) => graph.step_between(identity, target, techniques),
                _ if wants_any => graph.best_step(identity, node, techniques).map(Rc::new),
                _ => graph
                    .best_step(identity, node, &firm_techniques)
                    .map(Rc::new),
            };
            edges.extend(step.map(|step| Edge { source, step }));
        }

        for Edge { source, step } in edges {
            let route = Route {
                cost: cost.after(&step),
                steps: vec![step],
                next: Some(node),
            };
            self.offer(source, route, limit);
        }
    }

    fn offer(&mut self, node: Node, route: Route<'a>, limit: Certainty) {
        if route.cost.certainty <= limit
            && self.cost_from(node).is_none_or(|known| route.cost < known)
        {
            self.waiting.push(Reverse((route.cost, node)));
            self.by_node[self.map.number_of(node)] = Some(route);
        }
    }

    pub fn cost_from(&self, node: Node) -> Option<Cost> {
        Some(self.by_node[self.map.number_of(node)].as_ref()?.cost)
    }

    pub fn first_step_from(&self, node: Node) -> Option<&Step<'a>> {
        Some(
            self.by_node[self.map.number_of(node)]
                .as_ref()?
                .steps
                .first()?,
        )
    }

    /// Each node on the way from `node`, starting with that.
    pub fn nodes_from(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&node| {
            self.by_node[self.map.number_of(node)].as_ref()?.next
        })
    }

    pub fn steps_from(&self, node: Node) -> Vec<Rc<Step<'a>>> {
        let routes = self
            .nodes_from(node)
            .filter_map(|node| self.by_node[self.map.number_of(node)].as_ref());
        routes
            .flat_map(|route| route.steps.iter().cloned())
            .collect()
    }
}
