resource "aws_kms_key" "orders" {
  description             = "Encrypts orders"
  deletion_window_in_days = 7
}
