resource "google_storage_bucket" "assets" {
  name     = "shop-assets"
  location = "EU"
}

resource "azurerm_resource_group" "shop" {
  name     = "shop"
  location = "westeurope"
}
