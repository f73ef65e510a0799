//! Finds what Terraform and its providers would refuse, with no init.
