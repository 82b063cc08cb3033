package web

import (
	"bytes"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	markdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html/charset"
)

// readable returns a page's text in UTF-8, as Markdown if it is HTML.
func readable(resp response) (string, error) {
	kind, params, _ := mime.ParseMediaType(resp.contentType)
	if !isText(kind) {
		return "", fmt.Errorf("the page has the type %q, which is not text; fetch another", kind)
	}
	body := resp.body
	// With no charset to go by, the library looks at the first kilobyte only. It would
	// take a page whose first accent comes later for Windows-1252.
	if params["charset"] != "" || !utf8.Valid(body) {
		encoding, _, _ := charset.DetermineEncoding(body, resp.contentType)
		var err error
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", err
		}
	}
	if strings.Contains(kind, "html") {
		converted, err := markdown.ConvertReader(bytes.NewReader(body), converter.WithDomain(resp.url.String()))
		return string(converted), err
	}
	return string(body), nil
}

func isText(mediaType string) bool {
	isData := strings.HasSuffix(mediaType, "json") || strings.HasSuffix(mediaType, "xml")
	return isData || strings.HasPrefix(mediaType, "text/")
}
