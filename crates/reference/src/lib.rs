//! What providers, CloudFormation and IAM accept, written out for people and agents.
