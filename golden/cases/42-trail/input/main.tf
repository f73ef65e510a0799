resource "aws_cloudtrail" "paused" {
  name                  = "paused"
  s3_bucket_name        = "shop-audit"
  enable_logging        = false
  is_multi_region_trail = true
}

resource "aws_cloudtrail" "audit" {
  name                       = "audit"
  s3_bucket_name             = "shop-audit"
  is_multi_region_trail      = true
  enable_log_file_validation = true
}
