module "scratch" {
  source = "../modules/disk"
}
