//! What paths are made of: identities, workloads and stores, and for each of them the steps that lead to it.
//!
//! Steps are worked out only when a search asks for them.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use hardpan_model::Resource;
use hardpan_schemas::identities::IDENTITIES;
use hardpan_schemas::reach::REACH;
use rustc_hash::FxHashMap;

use super::abilities::Abilities;
use super::admitted::Admitted;
use super::network::Network;
use super::permits::{Permits, Use};
use super::step::{Basis, Step, StepKind};
use super::technique::{TechniqueKind, Techniques};
use super::{feeds, stored_keys};
use crate::Place;
use crate::account::{Account, Asset, IdentityKind, buckets, deployed};
use crate::links::values_at;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    /// Acting as the identity at this position.
    Identity(usize),
    /// Running code in the workload at this position among the assets, or sending messages through it.
    Control(usize),
    /// Reading what the asset holds.
    Contents(usize),
}

/// A step, and where it starts.
#[derive(Clone)]
pub struct Edge<'a> {
    pub source: Node,
    pub step: Rc<Step<'a>>,
}

/// What all searches of one deployment share, whichever edit they try.
pub struct Map<'a> {
    pub account: &'a Account<'a>,
    pub techniques: &'a Techniques,
    /// The workloads and stores in the code, and then one typical resource for each noun.
    pub assets: Vec<Asset<'a>>,
    pub declared_assets: usize,
    pub abilities: Abilities<'a>,
    /// By identity, the steps that lead to it from workloads and stores.
    holders: Vec<Vec<Edge<'a>>>,
    /// By the position of a function, the steps that lead to it from queues and topics.
    feeds: FxHashMap<usize, Vec<Edge<'a>>>,
    /// By asset, the roles that its code runs as.
    pub roles: Vec<Vec<usize>>,
    /// Identities by the last field of their ARNs.
    pub by_arn: FxHashMap<&'a str, Vec<usize>>,
    /// The buckets that hold Terraform's state.
    pub state_buckets: Vec<usize>,
}

impl<'a> Map<'a> {
    pub fn new(account: &'a Account<'a>, techniques: &'a Techniques) -> Self {
        let links = account.links;
        let mut assets = Vec::new();
        for resource in deployed(links) {
            if !REACH.of(&resource.kind).noun.is_empty() && !is_cluster_member(resource) {
                assets.push(Asset::of(links, resource));
            }
        }

        let declared_assets = assets.len();
        for kind in &REACH.asset_types {
            let noun = REACH.of(kind).noun;
            if !assets[declared_assets..]
                .iter()
                .any(|typical| typical.noun == noun)
            {
                assets.extend(Asset::typical(kind));
            }
        }

        let mut by_arn = FxHashMap::<_, Vec<_>>::default();
        for (position, identity) in account.identities.iter().enumerate() {
            by_arn
                .entry(last_name(&identity.caller.id))
                .or_default()
                .push(position);
        }

        let mut map = Self {
            abilities: Abilities::new(account, techniques),
            holders: vec![Vec::new(); account.identities.len()],
            roles: vec![Vec::new(); assets.len()],
            state_buckets: Vec::new(),
            feeds: FxHashMap::default(),
            account,
            techniques,
            assets,
            declared_assets,
            by_arn,
        };
        map.find_state_buckets();
        map.find_roles();
        map.feeds = feeds::find(&map);
        for (user, edge) in stored_keys::find(&map) {
            map.holders[user].push(edge);
        }
        map
    }

    fn find_state_buckets(&mut self) {
        let links = self.account.links;
        let backends = buckets::backend_buckets(links);

        for (position, asset) in self.assets[..self.declared_assets].iter().enumerate() {
            if asset.noun == "bucket"
                && asset
                    .resource()
                    .is_some_and(|bucket| buckets::holds_state(links, bucket, &backends))
            {
                self.state_buckets.push(position);
            }
        }
    }

    fn find_roles(&mut self) {
        let links = self.account.links;
        for (position, asset) in self.assets[..self.declared_assets].iter().enumerate() {
            if has_no_metadata_service(asset) {
                continue;
            }
            for &part in &asset.parts {
                for name in role_names(part) {
                    let types = IDENTITIES.role_types.iter();
                    let roles =
                        types.flat_map(|kind| links.resources_named_by(Some(part), &name, kind));

                    for role in roles.filter_map(|role| self.account.position_of(role)) {
                        let to = &self.account.identities[role].asset.name;
                        let basis = Basis::at(Place::new(part, name.origin));
                        let step =
                            Step::new(&asset.name, to, StepKind::RunsAs, "runs as the role", basis);

                        self.roles[position].push(role);
                        self.holders[role].push(Edge {
                            source: Node::Control(position),
                            step: Rc::new(step),
                        });
                    }
                }
            }
        }
    }

    pub fn asset_of(&self, node: Node) -> &Asset<'a> {
        match node {
            Node::Identity(position) => &self.account.identities[position].asset,
            Node::Control(position) | Node::Contents(position) => &self.assets[position],
        }
    }

    /// Whether a workload in the code runs as this identity.
    pub fn is_run_as(&self, identity: usize) -> bool {
        !self.holders[identity].is_empty()
    }

    pub fn is_store(&self, asset: usize) -> bool {
        self.assets[asset].is_store
    }

    /// What getting into an asset means: reading a store, or running code in a workload.
    pub fn inside_of(&self, asset: usize) -> Node {
        if self.is_store(asset) {
            Node::Contents(asset)
        } else {
            Node::Control(asset)
        }
    }

    /// A number for each node, below [`Self::node_count`].
    pub fn number_of(&self, node: Node) -> usize {
        let identities = self.account.identities.len();
        match node {
            Node::Identity(position) => position,
            Node::Control(position) => identities + 2 * position,
            Node::Contents(position) => identities + 2 * position + 1,
        }
    }

    pub fn node_count(&self) -> usize {
        self.account.identities.len() + 2 * self.assets.len()
    }
}

/// What has been worked out for pairs of positions.
type ByPair<T> = RefCell<FxHashMap<(usize, usize), Option<T>>>;

/// The map with one edit tried, or none.
pub struct Graph<'a> {
    pub map: &'a Map<'a>,
    pub permits: Permits<'a>,
    pub network: Network<'a>,
    /// By node, whom its own policy names.
    admitted: Vec<OnceCell<Admitted>>,
    /// By node, the techniques that can lead to it.
    techniques: Vec<OnceCell<Vec<usize>>>,
    /// By identity and technique, its use apart from the passing of the role.
    pub(super) launches: ByPair<Use<'a>>,
    steps_between_identities: ByPair<Rc<Step<'a>>>,
}

impl<'a> Graph<'a> {
    pub fn new(map: &'a Map<'a>, ignored: Option<Place<'a>>) -> Self {
        Self {
            map,
            permits: Permits::new(map.account, ignored),
            network: Network::new(map, ignored),
            admitted: (0..map.node_count()).map(|_| OnceCell::new()).collect(),
            techniques: vec![OnceCell::new(); map.node_count()],
            launches: RefCell::default(),
            steps_between_identities: RefCell::default(),
        }
    }

    pub fn admitted(&self, node: Node) -> &Admitted {
        self.admitted[self.map.number_of(node)]
            .get_or_init(|| Admitted::by(self.map, self.map.asset_of(node)))
    }

    /// The steps to a node that take no permission.
    pub fn free_edges_to(&self, node: Node, is_wanted: impl Fn(Node) -> bool) -> Vec<Edge<'a>> {
        match node {
            Node::Identity(identity) => {
                let mut edges = self.map.holders[identity].clone();
                edges.retain(|edge| !self.permits.is_ignored(&edge.step.basis.place));
                edges
            }
            Node::Control(asset) => {
                let mut edges = self.map.feeds.get(&asset).cloned().unwrap_or_default();
                edges.retain(|edge| !self.permits.is_ignored(&edge.step.basis.place));
                edges.extend(self.network.edges_to(node, is_wanted));
                edges
            }
            Node::Contents(_) => self.network.edges_to(node, is_wanted),
        }
    }

    /// The techniques that can lead to a node.
    pub fn techniques_for(&self, node: Node) -> &[usize] {
        self.techniques[self.map.number_of(node)].get_or_init(|| self.find_techniques(node))
    }

    fn find_techniques(&self, node: Node) -> Vec<usize> {
        let noun = self.map.asset_of(node).noun;
        let admitted = self.admitted(node);

        let mut found = Vec::new();
        for (position, technique) in self.map.techniques.all.iter().enumerate() {
            let leads_there = match (technique.kind, node) {
                (TechniqueKind::Assume, Node::Identity(_)) => admitted.has_principals,
                (TechniqueKind::PassRole, Node::Identity(_)) => {
                    admitted.service_for(technique).is_some()
                }
                (TechniqueKind::Become, Node::Identity(_))
                | (TechniqueKind::Enter, Node::Control(_))
                | (TechniqueKind::Read, Node::Contents(_)) => technique.works_on(noun),
                _ => false,
            };
            if leads_there {
                found.push(position);
            }
        }
        found
    }

    /// The identities that may have a step to a node, among those that are wanted.
    ///
    /// `remaining` holds, by technique, who may use it anywhere and was still wanted. One search never wants another again.
    pub fn candidates_for(
        &self,
        node: Node,
        techniques: &[usize],
        remaining: &mut FxHashMap<usize, Vec<usize>>,
        is_wanted: impl Fn(Node) -> bool,
    ) -> Vec<usize> {
        let abilities = &self.map.abilities;
        let admitted = self.admitted(node);
        let is_wanted = |identity: &usize| is_wanted(Node::Identity(*identity));
        if admitted.everyone {
            return (0..self.map.account.identities.len())
                .filter(is_wanted)
                .collect();
        }

        let mut candidates = admitted.named.clone();
        let mut takes_own_permission = false;
        for &technique in techniques {
            // A trust policy that names some identities lets in no others, whatever their own policies say.
            if self.map.techniques.all[technique].kind != TechniqueKind::Assume || admitted.account
            {
                takes_own_permission = true;
                let users = remaining
                    .entry(technique)
                    .or_insert_with(|| abilities.anywhere[technique].clone());
                users.retain(is_wanted);
                candidates.extend_from_slice(users);
            }
        }
        if takes_own_permission {
            candidates.extend(abilities.naming(self.map.asset_of(node)));
        }

        candidates.retain(is_wanted);
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }

    /// The step from one identity to another, worked out once for all searches.
    pub fn step_between(
        &self,
        source: usize,
        target: usize,
        techniques: &[usize],
    ) -> Option<Rc<Step<'a>>> {
        if let Some(step) = self
            .steps_between_identities
            .borrow()
            .get(&(source, target))
        {
            return step.clone();
        }

        let step = self
            .best_step(source, Node::Identity(target), techniques)
            .map(Rc::new);
        self.steps_between_identities
            .borrow_mut()
            .insert((source, target), step.clone());
        step
    }

    pub fn is_group(&self, identity: usize) -> bool {
        self.map.account.identities[identity].kind == IdentityKind::Group
    }
}

/// What follows the last slash: the name of a role or a user, without its path.
pub fn last_name(arn: &str) -> &str {
    arn.rsplit('/').next().unwrap_or_default()
}

/// A cluster's instance holds no data of its own.
fn is_cluster_member(resource: &Resource) -> bool {
    resource.kind == "AWS::RDS::DBInstance"
        && resource.attributes.get("DBClusterIdentifier").is_some()
}

/// An instance gets its role's credentials from the metadata service alone.
fn has_no_metadata_service(asset: &Asset) -> bool {
    let paths = [
        "metadata_options.http_endpoint",
        "MetadataOptions.HttpEndpoint",
        "LaunchTemplateData.MetadataOptions.HttpEndpoint",
    ];

    // An instance's own setting comes before its launch template's.
    for part in &asset.parts {
        for setting in paths
            .iter()
            .flat_map(|path| values_at(&part.attributes, path))
        {
            if let Some(text) = setting.as_str() {
                return text == "disabled";
            }
        }
    }
    false
}

fn role_names(part: &Resource) -> Vec<hardpan_model::Value> {
    let mut names = Vec::new();
    for path in &REACH.of(&part.kind).roles {
        names.extend(values_at(&part.attributes, path));

        // Terraform has a job definition's settings as JSON text.
        if let Some((attribute, key)) = path.split_once('.')
            && let Some(text) = part
                .attributes
                .get(attribute)
                .filter(|text| text.as_slice().is_none() && text.as_object().is_none())
        {
            names.extend(
                hardpan_model::value::json::decode(&text).and_then(|settings| settings.get(key)),
            );
        }
    }
    names
}
