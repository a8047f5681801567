PREFIX  ?= /usr/local
BIN     := bin
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

# Each tool is pinned in a module of its own, apart from the program's dependencies.
SQLC       := go tool -modfile=tools/sqlc/go.mod sqlc
OAPI       := go tool -modfile=tools/oapi/go.mod oapi-codegen -config tools/oapi/config.yaml
LINT       := go tool -modfile=tools/lint/go.mod -n golangci-lint

GO_MODULES := . sdk/go test/sdk test/chaos bench
TAGS       := chaos,deploy,generators,record
GO_CLIENT  := sdk/go/api/api.gen.go
TS         := sdk/typescript
INSTALLED  := node_modules/.package-lock.json

DIST    ?= dist
RELEASE  = orderlock-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

# Run by root, PostgreSQL takes another account, which cannot enter root's home.
CACHE     ?= $(if $(filter 0,$(shell id -u)),/var/cache,$(HOME)/.cache)/orderlock
PG18_HOME ?= $(CACHE)/postgresql-18

.PHONY: build run test test-server test-sdk test-race test-web test-deploy test-pg18 chaos bench lint generate check-generated install dist

build:
	go build -ldflags "-X main.version=$(VERSION)" -o "$(BIN)/orderlock" ./cmd/api

run: build
	bin/orderlock serve

# Much of a test is waiting for a server, so more of them run at once than there are cores.
test:
	$(MAKE) -j2 test-server test-sdk

test-server:
	go test -p 4 ./...

test-sdk:
	go -C test/sdk test ./...

# The tests build the server with the race detector too, and fail if it reports. Needs a C compiler.
RACE_TESTS ?= ./cmd/... ./internal/coalesce ./internal/commit ./internal/keylock ./internal/store ./test/conflicts ./test/feed ./test/history ./test/locking
test-race:
	go test -race $(RACE_TESTS)

# Needs Node, Chromium, Firefox ESR and psql as well.
test-web: build $(TS)/$(INSTALLED) web/$(INSTALLED)
	cd $(TS) && npm run lint:spec && npm run check && npm test
	cd web && npm run check && npm test
	go -C test/sdk test -tags generators -count=1 -run Ogen .

# Needs nginx, PgBouncer, git and Node as well. Debian keeps the first two off a user's PATH.
test-deploy: $(PG18_HOME)/bin/postgres
	PATH="$$PATH:/usr/sbin" PG18_HOME=$(PG18_HOME) go test -tags deploy -count=1 ./test/deploy ./internal/testing/pgcluster

PG18_TESTS ?= ./test/extended ./test/feed ./test/search ./test/upgrade
test-pg18: $(PG18_HOME)/bin/postgres
	TEST_DATABASE_URL= ORDERLOCK_PG_HOME=$(PG18_HOME) go test -count=1 $(PG18_TESTS)

$(PG18_HOME)/bin/postgres:
	micromamba create --yes --quiet --prefix $(PG18_HOME) --override-channels --channel conda-forge postgresql=18

# CHAOS holds the suite's flags. With none, the run is short and seeded.
chaos:
	go -C test/chaos test -tags chaos -count=1 -timeout 60m . -v $(CHAOS)

# BENCH is peers, routes, scale, overload, search, integrations or baseline, after any flags: make bench BENCH='-rounds 3 scale'
# baseline needs another build to compare with: make bench BENCH='-baseline /path/to/orderlock baseline'
BENCH ?= -chart ../docs/images/peers.svg peers
bench: build
	go -C bench run . $(BENCH)

# With -n, go tool prints the linter's path, which serves in the other modules too.
lint:
	linter=$$($(LINT)) && for module in $(GO_MODULES); do \
	  (cd $$module && go vet -tags $(TAGS) ./... && "$$linter" run --build-tags $(TAGS) --allow-serial-runners) || exit; \
	done

generate: $(TS)/$(INSTALLED) web/$(INSTALLED)
	$(SQLC) generate
	$(OAPI) -o $(GO_CLIENT) api/openapi.yaml
	cd $(TS) && npm run generate
	cd web && npm run build

check-generated: $(TS)/$(INSTALLED) web/$(INSTALLED)
	$(SQLC) diff
	$(OAPI) api/openapi.yaml | diff -u $(GO_CLIENT) -
	cd $(TS) && npm run generate -- --check
	cd web && npm run build -- --check

%/$(INSTALLED): %/package-lock.json
	cd $* && npm ci --no-audit --no-fund

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/orderlock "$(DESTDIR)$(PREFIX)/bin"

# The program is static. GOOS and GOARCH choose another platform.
dist:
	rm -rf "$(DIST)/$(RELEASE)"
	CGO_ENABLED=0 GOFLAGS="$$GOFLAGS -trimpath" $(MAKE) build BIN="$(DIST)/$(RELEASE)/bin"
	tar -cf - LICENSE README.md CHANGELOG.md docs deploy api/openapi.yaml | tar -xf - -C "$(DIST)/$(RELEASE)"
	tar -czf "$(DIST)/$(RELEASE).tar.gz" -C "$(DIST)" "$(RELEASE)"
	rm -r "$(DIST)/$(RELEASE)"
