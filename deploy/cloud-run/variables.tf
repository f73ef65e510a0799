variable "project" {
  description = "The Google Cloud project's ID."
  type        = string
}

variable "region" {
  description = "The region to run in."
  type        = string
}

variable "image" {
  description = "The hardpan image, in a registry that Cloud Run can read."
  type        = string
}

variable "token_secret" {
  description = "The ID of a Secret Manager secret in the project that holds the bearer token. The token stays out of the state."
  type        = string
}

variable "name" {
  description = "The name of the service and its service account."
  type        = string
  default     = "hardpan"
}

variable "invokers" {
  description = "IAM members who may reach the service. With [\"allUsers\"], only the bearer token guards it."
  type        = set(string)
  default     = []
}

variable "hosts" {
  description = "Host names that clients use, other than the one in the url output."
  type        = list(string)
  default     = []
}

variable "max_instances" {
  description = "The most instances to scale to."
  type        = number
  default     = 4
}
