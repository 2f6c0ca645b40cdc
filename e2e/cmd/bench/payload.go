package main

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
)

// payloadTail is the chart and manifest part of a record's JSON, compressed once and shared by thousands of records.
type payloadTail struct{ plainBytes, deflatedBytes []byte }

const objectTemplate = `---
# Source: app/templates/%[1]s.yaml
apiVersion: %[2]s
kind: %[3]s
metadata:
  name: %[1]s
  labels:
    app.kubernetes.io/name: app
    app.kubernetes.io/component: %[1]s
spec:
  settings:
`

// generateManifest returns about size bytes of objects with a realistic compression ratio of 5:1. Every tenth object is
// a Deployment.
func generateManifest(random *rand.Rand, size int) string {
	var out strings.Builder
	for i := 0; out.Len() < size; i++ {
		apiVersion, kind := "v1", "ConfigMap"
		if i%10 == 0 {
			apiVersion, kind = "apps/v1", "Deployment"
		}
		fmt.Fprintf(&out, objectTemplate, fmt.Sprintf("part-%d", i), apiVersion, kind)
		for line := range 60 {
			fmt.Fprintf(&out, "    setting_number_%d: \"the value of this one is %x\"\n", line, random.Uint64()>>16)
		}
	}
	return out.String()
}

// newPayloadTail builds the chart and the manifest for a record of about storedSize encoded bytes.
func newPayloadTail(metadata json.RawMessage, storedSize int, seed uint64) (payloadTail, error) {
	buildTail := func(n int) (payloadTail, error) {
		random := rand.New(rand.NewPCG(seed, 0))
		type file struct {
			Name string `json:"name"`
			Data []byte `json:"data"`
		}
		var tail struct {
			Chart struct {
				Metadata  json.RawMessage `json:"metadata"`
				Templates []file          `json:"templates"`
			} `json:"chart"`
			Manifest string `json:"manifest"`
		}
		tail.Manifest = generateManifest(random, n)
		tail.Chart.Metadata = metadata
		tail.Chart.Templates = []file{{"templates/all.yaml", []byte(generateManifest(random, n))}}
		plain, err := json.Marshal(tail)
		if err != nil {
			return payloadTail{}, err
		}
		plain[0] = ','
		return payloadTail{plain, deflateChunk(plain, true)}, nil
	}
	sampleTail, err := buildTail(storedSize)
	if err != nil {
		return payloadTail{}, err
	}
	return buildTail(storedSize * storedSize / base64.StdEncoding.EncodedLen(len(sampleTail.deflatedBytes)))
}

// encodeRecord appends the tail to a JSON object, and returns it gzipped and base64-encoded, as a Secret's release
// value.
func (b payloadTail) encodeRecord(object []byte) []byte {
	start := bytes.TrimSuffix(object, []byte("}"))
	gzipped := bytes.Join(
		[][]byte{{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}, deflateChunk(start, false), b.deflatedBytes}, nil,
	)
	gzipped = binary.LittleEndian.AppendUint32(
		gzipped, crc32.Update(crc32.ChecksumIEEE(start), crc32.IEEETable, b.plainBytes),
	)
	gzipped = binary.LittleEndian.AppendUint32(gzipped, uint32(len(start)+len(b.plainBytes)))
	return base64.StdEncoding.AppendEncode(nil, gzipped)
}

// deflateChunk compresses one chunk of a DEFLATE stream. Writing to a buffer cannot fail.
func deflateChunk(data []byte, isFinal bool) []byte {
	var out bytes.Buffer
	level := flate.NoCompression
	if isFinal {
		level = flate.BestCompression
	}
	writer, _ := flate.NewWriter(&out, level)
	_, _ = writer.Write(data)
	if isFinal {
		_ = writer.Close()
	} else {
		_ = writer.Flush()
	}
	return out.Bytes()
}
