// Package kubeapi calls a Kubernetes API server by path. client-go's typed clients would do as
// well, but they register every API group when the program starts.
package kubeapi

import (
	"context"
	"encoding/json"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Client talks to one API server.
type Client struct{ rest *rest.RESTClient }

// New returns a client with no rate limit of its own.
func New(config *rest.Config) (Client, error) {
	config = dynamic.ConfigFor(config)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	return Client{client}, err
}

// Raw returns the body at a path, which may have a query.
func (c Client) Raw(ctx context.Context, path string) ([]byte, error) {
	return body(c.rest.Get().RequestURI(path).MaxRetries(0).Do(ctx))
}

// Get decodes the object at a path, which may have a query.
func (c Client) Get(ctx context.Context, path string, into any) error {
	data, err := c.Raw(ctx, path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// Create posts an object to a collection, and decodes the stored object into it.
func (c Client) Create(ctx context.Context, collection string, object any) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	request := c.rest.Post().RequestURI(collection).SetHeader("Content-Type", "application/json").Body(data)
	if data, err = body(request.Do(ctx)); err != nil {
		return err
	}
	return json.Unmarshal(data, object)
}

// Delete removes the object or collection at a path, which may have a query.
func (c Client) Delete(ctx context.Context, path string) error {
	return c.rest.Delete().RequestURI(path).Do(ctx).Error()
}

// body prefers the server's own account of a failure, which Raw leaves undecoded.
func body(result rest.Result) ([]byte, error) {
	data, _ := result.Raw()
	return data, result.Error()
}
