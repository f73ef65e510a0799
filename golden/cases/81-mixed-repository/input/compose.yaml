services:
  web:
    image: web:3.2
    privileged: true
