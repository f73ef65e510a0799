//! Finds what CloudFormation would refuse in a template.
