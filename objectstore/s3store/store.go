// Package s3store is the objectstore.Store for S3 and the services that imitate it.
//
// A [Store] maps prefixes to services. Locations under no prefix use the AWS
// SDK's usual chain of variables and profiles. Clients are made on first use, so
// a process that never touches S3 pays nothing.
//
// This package is not a supported API.
package s3store

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Settings say how to reach a service. Empty fields come from the SDK's chain.
type Settings struct {
	// Endpoint is an http:// or https:// URL.
	Endpoint        string
	Region          string
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
	// Addressing is "path" or "virtual". It defaults to "path" with a custom endpoint.
	Addressing string
	// Anonymous sends unsigned requests, for public buckets.
	Anonymous bool
}

func (s Settings) validate() error {
	if s.Endpoint != "" {
		if err := validateEndpoint(s.Endpoint); err != nil {
			return err
		}
	}
	if !slices.Contains([]string{"", "path", "virtual"}, s.Addressing) {
		return sqlerr.New(sqlerr.InvalidParameterValue, `S3 addressing style %q is neither "path" nor "virtual"`, s.Addressing)
	}
	if (s.AccessKeyID == "") != (s.SecretAccessKey == "") {
		return sqlerr.New(sqlerr.InvalidParameterValue, "an S3 access key ID and its secret key must be given together")
	}
	if s.SessionToken != "" && s.AccessKeyID == "" {
		return sqlerr.New(sqlerr.InvalidParameterValue, "an S3 session token needs its access key ID and secret key")
	}
	if s.Anonymous && s.AccessKeyID != "" {
		return sqlerr.New(sqlerr.InvalidParameterValue, "S3 settings cannot both be anonymous and have keys")
	}
	return nil
}

func validateEndpoint(endpoint string) error {
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return sqlerr.New(sqlerr.InvalidParameterValue, "S3 endpoint %q is not an http:// or https:// URL", endpoint)
	}
	return nil
}

// Store is immutable: With makes a layer that one connection can keep to itself.
type Store struct {
	objectstore.Router
	fallback *service
	mounts   []mount
}

type mount struct {
	prefix  objectstore.Location
	service *service
}

// New returns a store that is configured by the SDK's chain alone.
func New() *Store { return NewTimed(defaultTiming) }

// NewTimed is New with other waits, which hold for all its layers.
func NewTimed(timing Timing) *Store { return assemble(newService(Settings{}, timing), nil) }

// With returns a store that uses the settings at and under the prefix, or, for
// the zero Location, wherever no prefix applies. The longest prefix wins, then
// the latest. Other services, with their connections, are shared with s.
func (s *Store) With(prefix objectstore.Location, settings Settings) (*Store, error) {
	if err := settings.validate(); err != nil {
		return nil, err
	}
	added := newService(settings, s.fallback.timing)
	if prefix.IsZero() {
		return assemble(added, s.mounts), nil
	}
	if prefix.Scheme() != objectstore.SchemeS3 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "S3 settings cannot apply to %q", prefix)
	}
	mounts := append([]mount{{prefix, added}}, s.mounts...)
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(b.prefix.Path()) - len(a.prefix.Path()) })
	return assemble(s.fallback, mounts), nil
}

func assemble(fallback *service, mounts []mount) *Store {
	route := func(at objectstore.Location, _ objectstore.Access) (objectstore.Store, error) {
		for _, m := range mounts {
			if m.prefix.Contains(at) {
				return m.service, nil
			}
		}
		return fallback, nil
	}
	return &Store{Router: route, fallback: fallback, mounts: mounts}
}

// service is one endpoint seen with one set of keys.
type service struct {
	client   func() (*client, error)
	timing   Timing
	identity string
	// conditional holds the buckets that were seen to honour If-None-Match.
	conditional sync.Map
}

type client struct {
	*s3.Client
	policy retryPolicy
}

func newService(settings Settings, timing Timing) *service {
	connect := func() (*client, error) { return settings.connect(timing) }
	return &service{identity: rand.Text(), timing: timing, client: sync.OnceValues(connect)}
}

func (s Settings) connect(timing Timing) (*client, error) {
	options := []func(*config.LoadOptions) error{
		config.WithHTTPClient(newHTTPClient(timing.Idle)),
		config.WithLogger(logging.Nop{}),
		config.WithRegion(s.Region),
	}
	switch {
	case s.Anonymous:
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	case s.AccessKeyID != "":
		keys := credentials.NewStaticCredentialsProvider(s.AccessKeyID, s.SecretAccessKey, s.SessionToken)
		options = append(options, config.WithCredentialsProvider(keys))
	}
	loaded, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return nil, sqlerr.New(sqlerr.ConfigFileError, "could not load the S3 settings: %w", err)
	}
	c := &client{policy: retryPolicy{firstPause: timing.FirstPause, chosenAttempts: loaded.RetryMaxAttempts}}
	c.Client = s3.NewFromConfig(loaded, s.apply, func(o *s3.Options) {
		o.Retryer = c.policy.retryer(loaded.RetryMode)
		o.HTTPClient = watchedClient{o.HTTPClient, timing.Idle}
	})
	if endpoint := c.Options().BaseEndpoint; endpoint != nil {
		return c, validateEndpoint(*endpoint)
	}
	return c, nil
}

func (s Settings) apply(o *s3.Options) {
	if s.Endpoint != "" {
		o.BaseEndpoint = &s.Endpoint
	}
	o.Region = cmp.Or(o.Region, "us-east-1")
	o.UsePathStyle = s.Addressing == "path" || s.Addressing == "" && o.BaseEndpoint != nil
	// Many imitations reject the SDK's optional checksums; Content-MD5 covers the bytes.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	o.ContinueHeaderThresholdBytes = -1
}

func (s *service) CacheKey(at objectstore.Location) (string, error) {
	return s.identity + at.String(), nil
}

// call runs one SDK operation and explains its failure.
func call[Input, Output any](
	ctx context.Context, s *service, action string, at objectstore.Location,
	operation func(*s3.Client, context.Context, *Input, ...func(*s3.Options)) (*Output, error), input *Input, options ...func(*s3.Options),
) (*Output, error) {
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	output, err := operation(client.Client, ctx, input, options...)
	if err != nil {
		return nil, client.explain(ctx, action, at, err)
	}
	return output, nil
}

func bucketOf(at objectstore.Location) *string { return aws.String(at.Bucket()) }
func keyOf(at objectstore.Location) *string    { return aws.String(at.Key()) }
