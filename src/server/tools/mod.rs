//! The tools, one a file. See [`super::tool::Tool`].

pub mod check_access;
pub mod fix;
pub mod get_guidance;
pub mod get_reference;
pub mod host;
pub mod list_sources;
pub mod modules;
pub mod plan_upgrade;
pub mod review_plan;
pub mod scan;
pub mod search_corpus;

use super::tool::{Entry, entry};

/// In the order of `tools/list`.
#[rustfmt::skip]
pub fn all() -> Vec<Entry> {
    vec![
        entry::<search_corpus::SearchCorpus>(),
        entry::<get_guidance::GetGuidance>(),
        entry::<get_reference::GetReference>(),
        entry::<list_sources::ListSources>(),
        entry::<scan::Scan>(),
        entry::<fix::Fix>(),
        entry::<review_plan::ReviewPlan>(),
        entry::<check_access::CheckAccess>(),
        entry::<modules::SearchModules>(),
        entry::<modules::GetModule>(),
        entry::<modules::ModulesList>(),
        entry::<plan_upgrade::PlanUpgrade>(),
        entry::<host::InventoryHost>(),
        entry::<host::CheckCves>(),
        entry::<host::GetAdvisory>(),
        entry::<host::MapCompliance>(),
        entry::<host::LookupCce>(),
        entry::<host::GeneratePlaybook>(),
    ]
}
