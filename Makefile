PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# Each tool is pinned in a module of its own, apart from the program's dependencies.
SQLC       := go tool -modfile=tools/sqlc/go.mod sqlc
OAPI       := go tool -modfile=tools/oapi/go.mod oapi-codegen -config tools/oapi/config.yaml
LINT       := go tool -modfile=tools/lint/go.mod -n golangci-lint
SUPERVISOR := github.com/fergusstrange/embedded-postgres/v2/cmd/embedded-postgres

GO_MODULES := . sdk/go test/sdk bench
GO_CLIENT  := sdk/go/api/api.gen.go
TS         := sdk/typescript
INSTALLED  := node_modules/.package-lock.json

.PHONY: build run test test-web bench lint generate check-generated install

build:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/orderlock ./cmd/api
	go build -o bin/orderlock-supervisor $(SUPERVISOR)

run: build
	bin/orderlock serve

test:
	go test ./...
	go -C test/sdk test ./...

# Needs Node and Chromium as well.
test-web: build $(TS)/$(INSTALLED) web/$(INSTALLED)
	cd $(TS) && npm run lint:spec && npm run check && npm test
	cd web && npm run check && npm test

# BENCH is peers, routes or scale, after any flags: make bench BENCH='-rounds 3 scale'
BENCH ?= -chart ../docs/images/peers.svg peers
bench: build
	go -C bench run . $(BENCH)

# With -n, go tool prints the linter's path, which serves in the other modules too.
lint:
	linter=$$($(LINT)) && for module in $(GO_MODULES); do \
	  (cd $$module && go vet ./... && "$$linter" run --allow-serial-runners) || exit; \
	done

generate: $(TS)/$(INSTALLED)
	$(SQLC) generate
	$(OAPI) -o $(GO_CLIENT) api/openapi.yaml
	cd $(TS) && npm run generate

check-generated: $(TS)/$(INSTALLED)
	$(SQLC) diff
	$(OAPI) api/openapi.yaml | diff -u $(GO_CLIENT) -
	cd $(TS) && npm run generate -- --check

%/$(INSTALLED): %/package-lock.json
	cd $* && npm ci --no-audit --no-fund

# orderlock looks for the supervisor beside itself.
install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/orderlock bin/orderlock-supervisor "$(DESTDIR)$(PREFIX)/bin"
