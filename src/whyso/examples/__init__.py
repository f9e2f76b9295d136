"""Small inputs to try whyso on, which `whyso example` hands out."""
