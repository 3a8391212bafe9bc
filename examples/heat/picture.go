package main

import (
	"cmp"
	"image"
	"image/color"
	"image/png"
	"os"

	"github.com/go-pgas/pgas/ga"
)

// mostPixels bounds the picture's edge. A larger plate is sampled.
const mostPixels = 1024

// draw has rank 0 write a picture, from black through red and yellow to white at the hottest cell.
func draw(u *ga.Array[float64], path string) error {
	hottest, err := ga.MaxAbs(u)
	if err != nil || u.Runtime().Rank() != 0 {
		return err
	}
	size := u.Shape()[0]
	step := (size-1)/mostPixels + 1
	edge := (size-1)/step + 1
	values := make([]float64, edge*edge)
	if err := u.GetEvery(u.Bounds(), []int{step, step}, values); err != nil {
		return err
	}
	picture := image.NewRGBA(image.Rect(0, 0, edge, edge))
	for n, value := range values {
		channel := func(from float64) uint8 { return uint8(255 * min(max(3*value/hottest-from, 0), 1)) }
		picture.SetRGBA(n%edge, n/edge, color.RGBA{R: channel(0), G: channel(1), B: channel(2), A: 255})
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(png.Encode(f, picture), f.Close())
}
