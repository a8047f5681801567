FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=${VERSION}" -o /orderlock ./cmd/api

# The image holds no PostgreSQL, so it needs DATABASE_URL.
FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /orderlock /usr/local/bin/orderlock
COPY LICENSE /usr/share/doc/orderlock/
ENV ORDERLOCK_ADDR=:8080
EXPOSE 8080
ENTRYPOINT ["orderlock"]
CMD ["serve"]
