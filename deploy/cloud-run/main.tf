data "google_project" "this" {
  project_id = var.project
}

locals {
  # The daemon checks Host, so this is the one of the service's names that is known before it exists.
  host = "${var.name}-${data.google_project.this.number}.${var.region}.run.app"
}

resource "google_service_account" "this" {
  project      = var.project
  account_id   = var.name
  display_name = "hardpan daemon"
}

resource "google_secret_manager_secret_iam_member" "token" {
  project   = var.project
  secret_id = var.token_secret
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.this.member
}

resource "google_cloud_run_v2_service" "this" {
  project  = var.project
  location = var.region
  name     = var.name
  # It holds no data.
  deletion_protection = false

  template {
    service_account       = google_service_account.this.email
    execution_environment = "EXECUTION_ENVIRONMENT_GEN2"

    scaling {
      max_instance_count = var.max_instances
    }

    containers {
      image = var.image
      args  = ["serve"]

      env {
        name  = "HARDPAN_ALLOW_HOST"
        value = join(",", concat([local.host], var.hosts))
      }

      env {
        name = "HARDPAN_TOKEN"
        value_source {
          secret_key_ref {
            secret  = var.token_secret
            version = "latest"
          }
        }
      }

      resources {
        limits   = { cpu = "2", memory = "1Gi" }
        cpu_idle = true
      }
    }
  }

  depends_on = [google_secret_manager_secret_iam_member.token]
}

resource "google_cloud_run_v2_service_iam_member" "invoker" {
  for_each = var.invokers

  project  = var.project
  location = var.region
  name     = google_cloud_run_v2_service.this.name
  role     = "roles/run.invoker"
  member   = each.value
}
