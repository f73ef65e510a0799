//! Host inventories, vulnerability feeds, CVE matching and playbooks.
