resource "aws_s3_bucket" "site" {
  bucket = "shop-site"
  acl    = "public-read"
  versioning {
    enabled = true
  }
}

resource "aws_s3_bucket" "state" {
  bucket = "shop-state"
  acl    = "private"
  versioning {
    enabled = true
  }
}
