module "records" {
  source = "./bucket"
  name   = "shop-records"
}

module "scratch" {
  source = "./bucket"
  name   = "shop-scratch"
}

resource "aws_s3_bucket_versioning" "records" {
  bucket = module.records.id
  versioning_configuration {
    status = "Enabled"
  }
}
