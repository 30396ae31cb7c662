package aws

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

func writeJSON(w http.ResponseWriter, body object, failed *failure) {
	w.Header().Set("Content-Type", "application/json")
	if failed != nil {
		w.Header().Set("X-Amzn-Errortype", failed.code)
		w.WriteHeader(failed.status)
		body = object{"__type": failed.code, "message": failed.message}
	}
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}

// writeXML answers in the query protocol, or in EC2's variant of it.
func writeXML(w http.ResponseWriter, ec2 bool, action string, body object, failed *failure) {
	document := xmlWriter{listItem: "member"}
	root := action + "Response"
	w.Header().Set("Content-Type", "text/xml")
	switch {
	case failed != nil:
		w.WriteHeader(failed.status)
		root, body = "ErrorResponse", object{"Error": object{"Code": failed.code, "Message": failed.message}}
		if ec2 {
			root, body = "Response", object{"Errors": body}
		}
	case ec2:
		document.listItem = "item"
	default:
		body = object{action + "Result": body}
	}
	document.element(root, body)
	_, _ = w.Write([]byte(document.String())) // fails only when the client has gone
}

type xmlWriter struct {
	strings.Builder
	listItem string
}

func (x *xmlWriter) element(name string, value any) {
	x.WriteString("<" + name + ">")
	switch v := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			x.element(key, v[key])
		}
	case []object:
		for _, item := range v {
			x.element(x.listItem, item)
		}
	case []string:
		for _, item := range v {
			x.element(x.listItem, item)
		}
	case time.Time:
		x.WriteString(v.UTC().Format("2006-01-02T15:04:05.000Z"))
	default:
		_ = xml.EscapeText(x, fmt.Append(nil, v)) // a Builder never fails
	}
	x.WriteString("</" + name + ">")
}
