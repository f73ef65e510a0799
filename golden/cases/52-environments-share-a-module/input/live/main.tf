module "orders" {
  source    = "../modules/disk"
  encrypted = true
}
