PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# Each tool is pinned in a module of its own, apart from the program's dependencies.
SQLC       := go tool -modfile=tools/sqlc/go.mod sqlc
LINT       := go tool -modfile=tools/lint/go.mod golangci-lint
SUPERVISOR := github.com/fergusstrange/embedded-postgres/v2/cmd/embedded-postgres

.PHONY: build run test lint generate check-generated install

build:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/orderlock ./cmd/api
	go build -o bin/orderlock-supervisor $(SUPERVISOR)

run: build
	bin/orderlock serve

test:
	go test ./...

lint:
	go vet ./...
	$(LINT) run

generate:
	$(SQLC) generate

check-generated:
	$(SQLC) diff

# orderlock looks for the supervisor beside itself.
install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/orderlock bin/orderlock-supervisor "$(DESTDIR)$(PREFIX)/bin"
