package page

var handle int32
