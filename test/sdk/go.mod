module github.com/orderlock/orderlock/test/sdk

go 1.26.8
